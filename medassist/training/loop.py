"""The one training loop: mixed precision, several processes, early stopping, and resuming after a kill."""

import math
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from medassist import process_group
from medassist.models.device import has_bf16
from medassist.training.state import Progress, restore, store

Batch = TypeVar("Batch", bound=Sized)
_SECONDS_BETWEEN_SAVES = 60
_STEPS_BETWEEN_READINGS = 20


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    weight_decay: float = 0.05
    warm_up: float = 0.08
    patience: int | None = None
    """Stops after this many epochs without a lower loss on `val`, and keeps the best weights."""
    decay: float | None = None
    """In place of one cycle: a steady rate, times this after each epoch without a lower loss on `val`."""
    clip: float = 2.0
    last_share: float | None = None
    """In place of the cosine: a straight line from the peak to this share of it."""

    def share_of_rate(self, progress: float, setbacks: int = 0) -> float:
        """One cycle is a linear rise, then half a cosine."""
        if self.decay is not None:
            return self.decay**setbacks
        if progress < self.warm_up:
            return progress / self.warm_up
        fallen = (progress - self.warm_up) / (1 - self.warm_up)
        if self.last_share is not None:
            return 1 - fallen * (1 - self.last_share)
        return 0.5 + 0.5 * math.cos(math.pi * fallen)


def fit(
    model: nn.Module,
    batches_of: Callable[[int], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    schedule: Schedule,
    state_file: Path,
    rate_scale: Callable[[str], float] = lambda name: 1.0,
    validate: Callable[[], float] | None = None,
    divided: bool = True,
) -> list[float]:
    """Trains `model` from where `state_file` left it, and returns the mean loss of every epoch.

    A batch is a sequence of rows, and `loss_of` gives their mean loss. The processes each take a share
    of every batch, unless `divided` is false. With `patience`, `validate` must give a loss.
    """
    device = next(model.parameters()).device
    optimizer = torch.optim.AdamW(_groups(model, schedule, rate_scale), fused=True)
    progress = restore(state_file, model, optimizer)
    parallel_loss = _parallel(model, loss_of)
    saved = monotonic()
    while not _finished(progress, schedule):
        epoch = len(progress.losses)
        # Seeded by epoch, so that a resumed run, and each process, draws what an unbroken one would.
        torch.manual_seed(epoch)
        batches = batches_of(epoch)
        if process_group.rank():
            # The same batches in every process, but not the same augmentations.
            torch.manual_seed(epoch + (process_group.rank() << 20))
        model.train()
        total = torch.zeros((), device=device)
        title = f"{state_file.stem} {epoch + 1}/{schedule.epochs}"
        with tqdm(total=len(batches), desc=title, mininterval=1, disable=not process_group.is_main()) as bar:
            for step, batch in enumerate(batches, start=1):
                done = (epoch + (step - 0.5) / len(batches)) / schedule.epochs
                for group in optimizer.param_groups:
                    group["lr"] = schedule.share_of_rate(done, progress.setbacks) * group["peak"]
                optimizer.zero_grad()
                total += _backward(batch, parallel_loss, divided, device)
                nn.utils.clip_grad_norm_(model.parameters(), schedule.clip)
                optimizer.step()
                bar.update()
                if step % _STEPS_BETWEEN_READINGS == 0:
                    bar.set_postfix(loss=float(total) / step, refresh=False)
            process_group.all_reduce([total])
            progress.losses.append(float(total) / process_group.world_size() / len(batches))
            _average_statistics(model)
            model.eval()
            scores = {"val": process_group.broadcast(validate())} if validate else {}
            bar.set_postfix({"loss": progress.losses[-1]} | scores, refresh=False)
        if schedule.patience:
            progress.val_losses.append(scores["val"])
            if not progress.stale_epochs:
                progress.best = {name: value.clone() for name, value in model.state_dict().items()}
        if monotonic() - saved > _SECONDS_BETWEEN_SAVES or _finished(progress, schedule):
            store(state_file, model, optimizer, progress)
            saved = monotonic()
    if progress.best:
        model.load_state_dict(progress.best)
    model.eval()
    return progress.losses


def _finished(progress: Progress, schedule: Schedule) -> bool:
    return len(progress.losses) >= schedule.epochs or progress.stale_epochs == (schedule.patience or -1)


class _Objective(nn.Module):
    """`DistributedDataParallel` averages the gradients only of what runs inside a module's `forward`."""

    def __init__(self, model: nn.Module, loss_of: Callable[[Any], Tensor]) -> None:
        super().__init__()
        self.model, self.forward = model, loss_of


def _parallel(model: nn.Module, loss_of: Callable[[Batch], Tensor]) -> Callable[[Batch], Tensor]:
    if process_group.world_size() == 1:
        return loss_of
    objective = _Objective(model, loss_of)
    return DistributedDataParallel(objective, broadcast_buffers=False, find_unused_parameters=True)


def _backward(
    batch: Batch, loss_of: Callable[[Batch], Tensor], divided: bool, device: torch.device
) -> Tensor:
    """Returns this process's part of the batch's loss. The mean over the processes is the whole."""
    processes = process_group.world_size()
    # A batch norm needs two rows, so every process takes the whole of a batch too small to divide.
    divided = divided and len(batch) >= 2 * processes
    rows = process_group.shard(batch) if divided else batch
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
        loss = loss_of(rows) * (processes * len(rows) / len(batch) if divided else 1)
    loss.backward()
    return loss.detach().float()


def _average_statistics(model: nn.Module) -> None:
    """Each process's batch norms have seen only its own rows."""
    statistics = [
        value.div_(process_group.world_size()) for name, value in model.named_buffers() if ".running_" in name
    ]
    process_group.all_reduce(statistics)


def _groups(
    model: nn.Module, schedule: Schedule, rate_scale: Callable[[str], float]
) -> Iterable[dict[str, Any]]:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((schedule.rate * rate_scale(name), decay), []).append(parameter)
    return [{"params": group, "peak": peak, "weight_decay": decay} for (peak, decay), group in groups.items()]
