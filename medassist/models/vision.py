"""The encoder's one pass over a batch of views, and what its heads make of it."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from threading import Lock

import torch
from torch import Tensor
from torch.nn.functional import linear

from medassist.models.cpu_encoder import CpuEncoder
from medassist.models.encoder import pool_evidence
from medassist.models.fast_encoder import FastEncoder


@dataclass(frozen=True, eq=False)
class Sight:
    """What the encoder saw in one view. All of it is on the CPU."""

    features: Tensor
    """(cells, FEATURES)"""
    pooled: Tensor
    maps: Tensor
    """(labels, rows, columns)"""
    logits: Tensor
    checks: Tensor


@dataclass(eq=False)
class _Request:
    grey: Tensor
    sights: list[Sight] | None = None


class Vision:
    def __init__(self, weights: Mapping[str, Tensor], device: torch.device, precise: bool = False) -> None:
        """`weights` is an `Encoder`'s state. `precise` keeps a GPU to float32."""
        features = {
            name.removeprefix("features."): value
            for name, value in weights.items()
            if name.startswith("features.")
        }
        self._encoder = (
            FastEncoder(features, device, torch.float32 if precise else torch.float16)
            if device.type == "cuda"
            else CpuEncoder(features)
        )
        self._tagger, self._checks = (
            (
                weights[f"{head}.weight"].flatten(1).to(device).float(),
                weights[f"{head}.bias"].to(device).float(),
            )
            for head in ("tagger", "checks")
        )
        self.device, self.precision = device, str(self._encoder.dtype).removeprefix("torch.")
        # On a CPU, larger batches fall out of the cache and are slower.
        self.batch_size = 256 if device.type == "cuda" else 4
        self._lock = Lock()
        self._waiting: deque[_Request] = deque()

    def see(self, grey: Tensor) -> list[Sight]:
        """`grey` is (views, size, size) bytes. Threads that wait for the encoder share its next pass."""
        request = _Request(grey)
        self._waiting.append(request)
        with self._lock:
            if request.sights is None:
                self._serve_waiting(request)
        return request.sights or []

    def _serve_waiting(self, own: _Request) -> None:
        together = [own]
        # It is no longer in the queue if a pass that took it has failed.
        with suppress(ValueError):
            self._waiting.remove(own)
        room = self.batch_size - len(own.grey)
        while self._waiting and len(self._waiting[0].grey) <= room:
            together.append(self._waiting.popleft())
            room -= len(together[-1].grey)
        sights = iter(self._in_batches(torch.cat([each.grey for each in together])))
        for each in together:
            each.sights = list(islice(sights, len(each.grey)))

    def _in_batches(self, grey: Tensor) -> list[Sight]:
        sights: list[Sight] = []
        while len(sights) < len(grey):
            batch = grey[len(sights) : len(sights) + self.batch_size]
            try:
                outputs = self._pass(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_size = len(batch) // 2
            else:
                sights += map(Sight, *outputs)
        return sights

    @torch.no_grad()
    def _pass(self, grey: Tensor) -> list[Tensor]:
        features = self._encoder(grey.to(self.device))
        exact = features.float()
        pooled, maps = exact.mean((1, 2)), linear(exact, *self._tagger).permute(0, 3, 1, 2)
        outputs = (features.flatten(1, 2), pooled, maps, pool_evidence(maps), linear(pooled, *self._checks))
        return [output.cpu() for output in outputs]
