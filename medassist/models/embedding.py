"""Where a view lies among chest radiographs: to tell that it is none, and for older checkpoints' search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medassist.findings.stored_order import FIRST_FINDINGS
from medassist.findings.vocabulary import CORE_FINDINGS, FINDINGS
from medassist.models.tagger import Floats, by_projection
from medassist.models.vision import Sight

DIMENSIONS = 64
_APPEARANCE_WEIGHT = 0.35
_FINDING_WEIGHTS = np.array([1.0 if name in CORE_FINDINGS else 0.5 for name in FIRST_FINDINGS], np.float32)
_COLUMNS = list(map(FINDINGS.index, FIRST_FINDINGS))
_COMPONENTS = 128


@dataclass(frozen=True, eq=False)
class Appearance:
    """The principal components of the training chests' pooled features."""

    mean: Tensor
    axes: Tensor
    spreads: Tensor

    @classmethod
    def of(cls, pooled: Tensor) -> "Appearance":
        mean = pooled.mean(0)
        variances, axes = torch.linalg.eigh((pooled - mean).T.cov())
        return cls(mean, axes.T.flip(0)[:_COMPONENTS], variances.flip(0)[:_COMPONENTS].clamp(min=1e-6).sqrt())

    def strangeness(self, sight: Sight) -> float:
        """The Mahalanobis distance from the training chests. It needs no example of what is strange."""
        centred = sight.pooled - self.mean
        along = self.axes @ centred
        rest = centred - along @ self.axes
        return float(torch.cat([along / self.spreads, rest / self.spreads[-1]]).norm())

    def embed(self, sights: Sequence[Sight], probabilities: Floats) -> Floats:
        """A unit vector in which shared findings count most, and appearance orders the rest."""
        pooled = torch.stack([sight.pooled for sight in by_projection(sights)[0]]).mean(0)
        kept = slice(DIMENSIONS - len(_COLUMNS))
        looks = (self.axes[kept] @ (pooled - self.mean) / self.spreads[kept].sqrt()).numpy()
        looks *= _APPEARANCE_WEIGHT / max(float(np.linalg.norm(looks)), 1e-6)
        vector = np.concatenate([np.sqrt(probabilities[_COLUMNS]) * _FINDING_WEIGHTS, looks])
        return vector / np.linalg.norm(vector)
