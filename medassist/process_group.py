"""The processes that `torchrun` starts for one command. Without it, the group is this process alone."""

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
    # The captioner trains on the CPU even beside a GPU, and NCCL takes no CPU tensors.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if world_size() > 1 else 0


def is_main() -> bool:
    """Rank 0 alone writes results and prints."""
    return rank() == 0


def shard(items: Any) -> Any:
    """This process's part of a sequence or a tensor."""
    return items[rank() :: world_size()]


def broadcast(value: Item) -> Item:
    """Rank 0's `value`, in every process."""
    box = [value]
    if world_size() > 1:
        distributed.broadcast_object_list(box)
    return box[0]


def gather(value: Item) -> list[Item]:
    """Every process's `value`, in order, for rank 0. The others get none."""
    if world_size() == 1:
        return [value]
    values = [value] * world_size() if is_main() else None
    distributed.gather_object(value, values)
    return values or []


def all_reduce(tensors: Sequence[Tensor]) -> None:
    """Replaces each tensor by its sum over the processes."""
    if world_size() == 1 or not tensors:
        return
    flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(total.view(tensor.shape))
