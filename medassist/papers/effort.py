"""How closely a run follows the papers, and with which weights."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from medassist.errors import MedAssistError
from medassist.systems.backbones import Backbone, Unavailable, pretrained
from medassist.systems.catalog import FAMILIES, System
from medassist.training.loop import Schedule

_PATIENCE = 3


@dataclass(frozen=True)
class Effort:
    full: bool = False
    """The papers' image size, fine-tuning, rates and repeats, however long they take."""
    backbones: Mapping[str, str] = field(default_factory=dict)
    """By family, in place of the paper's."""
    word2vec: Path | None = None
    epochs: int | None = None
    """The most that any system trains for."""

    @property
    def size(self) -> int:
        return 224 if self.full else 128

    @property
    def narrowed_to(self) -> int | None:
        """A narrower image embedding halves the LSTM's work."""
        return None if self.full else 128

    def repeats(self, system: System) -> int:
        return 3 if self.full and system.fine_tunes else 1

    def schedule(self, system: System) -> Schedule:
        if self.full:
            epochs = self.epochs or 1000
            return Schedule(epochs, system.rate, 0, patience=_PATIENCE, decay=system.decay, clip=math.inf)
        if system.captioner:
            return Schedule(self.epochs or 8, 3e-3, 0, patience=_PATIENCE)
        return Schedule(self.epochs or 30, 1e-3, 0, patience=_PATIENCE, decay=system.decay)

    def backbone(self, system: System) -> Backbone:
        family, chosen = FAMILIES[system.family], self.backbones.get(system.family)
        try:
            return pretrained(chosen or family.weights, self.size, grid=system.romibed)
        except Unavailable as error:
            if chosen:
                raise
            if self.full:
                raise MedAssistError(
                    f"{error}\nName another with --backbone {system.family}=MODEL."
                ) from error
        print(f"{family.weights} cannot be downloaded, so {family.stand_in} stands in.", file=sys.stderr)
        return pretrained(family.stand_in, self.size, grid=system.romibed)
