"""The one training loop: mixed precision, a progress bar, and resuming after a kill."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import torch
from safetensors.torch import load, save
from torch import Tensor, nn
from tqdm import tqdm

from medassist.models.device import has_bf16
from medassist.storage import write_atomically

Batch = TypeVar("Batch")
_SECONDS_BETWEEN_SAVES = 60
_STEPS_BETWEEN_READINGS = 20


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    weight_decay: float = 0.05
    warm_up: float = 0.08

    def share_of_rate(self, progress: float) -> float:
        """One cycle: a linear rise, then half a cosine."""
        if progress < self.warm_up:
            return progress / self.warm_up
        return 0.5 + 0.5 * math.cos(math.pi * (progress - self.warm_up) / (1 - self.warm_up))


def fit(
    model: nn.Module,
    batches_of: Callable[[int], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    schedule: Schedule,
    state_file: Path,
    rate_scale: Callable[[str], float] = lambda name: 1.0,
    validate: Callable[[], float] | None = None,
) -> list[float]:
    """Trains `model` from where `state_file` left it, and returns the mean loss of every epoch."""
    device = next(model.parameters()).device
    optimizer = torch.optim.AdamW(_groups(model, schedule, rate_scale), fused=True)
    losses = _restore(state_file, model, optimizer)
    saved = monotonic()
    for epoch in range(len(losses), schedule.epochs):
        # Seeded by epoch, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(epoch)
        batches = batches_of(epoch)
        model.train()
        total = torch.zeros((), device=device)
        title = f"{state_file.stem} {epoch + 1}/{schedule.epochs}"
        with tqdm(total=len(batches), desc=title, mininterval=1) as bar:
            for step, batch in enumerate(batches, start=1):
                share = schedule.share_of_rate((epoch + (step - 0.5) / len(batches)) / schedule.epochs)
                for group in optimizer.param_groups:
                    group["lr"] = share * group["peak"]
                with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
                    loss = loss_of(batch)
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(model.parameters(), 2.0)
                optimizer.step()
                total += loss.detach()
                bar.update()
                if step % _STEPS_BETWEEN_READINGS == 0:
                    bar.set_postfix(loss=float(total) / step, refresh=False)
            losses.append(float(total) / len(batches))
            model.eval()
            bar.set_postfix({"loss": losses[-1]} | ({"val": validate()} if validate else {}), refresh=False)
        if monotonic() - saved > _SECONDS_BETWEEN_SAVES or len(losses) == schedule.epochs:
            _store(state_file, model, optimizer, losses)
            saved = monotonic()
    model.eval()
    return losses


def trained_weights(state_file: Path) -> dict[str, Tensor]:
    tensors = load(state_file.read_bytes())
    return {name.removeprefix("model/"): value for name, value in tensors.items() if name.startswith("model/")}


def _groups(
    model: nn.Module, schedule: Schedule, rate_scale: Callable[[str], float]
) -> Iterable[dict[str, Any]]:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((schedule.rate * rate_scale(name), decay), []).append(parameter)
    return [{"params": group, "peak": peak, "weight_decay": decay} for (peak, decay), group in groups.items()]


def _store(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, losses: list[float]) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
    tensors["losses"] = torch.tensor(losses, dtype=torch.float64)
    write_atomically(path, save({name: value.cpu().contiguous() for name, value in tensors.items()}))


def _restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> list[float]:
    if not path.exists():
        return []
    tensors = load(path.read_bytes())
    model.load_state_dict({name: tensors[f"model/{name}"] for name in model.state_dict()})
    state: dict[int, dict[str, Tensor]] = {}
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for key, value in tensors.items():
        if key.startswith("optimizer/"):
            _, index, name = key.split("/")
            # The fused optimiser needs its moments laid out in memory as their parameter is.
            like = parameters[int(index)]
            state.setdefault(int(index), {})[name] = (
                torch.empty_like(like).copy_(value) if value.ndim else value
            )
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return tensors["losses"].tolist()
