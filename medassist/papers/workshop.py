"""The released names of `medassist.papers.trainer`."""

from collections.abc import Sequence
from pathlib import Path

import torch

from medassist.datasets.record import Record
from medassist.papers.recipe import Recipe
from medassist.papers.trainer import Trainer, Variant

__all__ = ["Variant", "Workshop"]


class Workshop(Trainer):
    def __init__(
        self, name: str, records: Sequence[Record], effort: Recipe, work: Path, device: torch.device
    ) -> None:
        super().__init__(name, records, effort, work, device)
        self.effort = effort
