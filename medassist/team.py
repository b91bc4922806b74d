"""The processes that `torchrun` starts for one command. Without it, the team is this process alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

Item = TypeVar("Item")
# One process may wait while another prepares a large collection.
_PATIENCE = timedelta(hours=24)


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Gives this process's own device."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if size() > 1 else 0


def leads() -> bool:
    """The leader alone writes results and prints."""
    return rank() == 0


def share(items: Any) -> Any:
    """This process's part of a sequence or a tensor."""
    return items[rank() :: size()]


def leaders(value: Item) -> Item:
    """The leader's `value`, in every process."""
    box = [value]
    if size() > 1:
        distributed.broadcast_object_list(box)
    return box[0]


def gathered(value: Item) -> list[Item]:
    """Every process's `value`, in order, for the leader. The others get none."""
    if size() == 1:
        return [value]
    values = [value] * size() if leads() else None
    distributed.gather_object(value, values)
    return values or []


def add_up(tensors: Sequence[Tensor]) -> None:
    """Replaces each tensor by its sum over the processes."""
    if size() == 1 or not tensors:
        return
    flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(total.view(tensor.shape))
