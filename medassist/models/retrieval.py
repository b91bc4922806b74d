"""What similar cases are found by: a vector for the whole study, and one for each cell of a view."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from medassist.models.tagger import Floats, by_projection
from medassist.models.vision import Sight

CELL_DIMENSIONS = 24
_USUAL_RATIO = 0.48


@dataclass(frozen=True, eq=False)
class Retriever:
    weight: Tensor
    """With `bias`, from `study_features` less their `mean` to the embedding."""
    bias: Tensor
    mean: Tensor
    cell_means: Tensor
    """Each cell's usual features, so that a cell's vector says how it differs from the usual one there."""
    cell_axes: Tensor
    findings: Tensor
    """A row of weights on `box_features` for each finding, against a box that shows none."""

    def embed(self, sights: Sequence[Sight]) -> Floats:
        return normalize(self.weight @ (study_features(sights) - self.mean) + self.bias, dim=0).numpy()

    def cells(self, sight: Sight) -> Floats:
        """(rows, columns, CELL_DIMENSIONS)"""
        return _as_grid((sight.features.float() - self.cell_means) @ self.cell_axes).numpy()

    def chances(self, features: Floats) -> Floats:
        """That a box with these `box_features` shows each finding. The rest is the chance of none."""
        return box_logits(self.findings, torch.from_numpy(features)).softmax(-1)[:-1].numpy()


def study_features(sights: Sequence[Sight]) -> Tensor:
    """Of the frontal and the lateral view as wholes, and of each half of the frontal one, for the sides."""
    frontal, lateral = by_projection(sights)
    halves = _as_grid(frontal[0].features.float()).chunk(2, dim=1)
    return torch.cat(
        [
            *(torch.stack([sight.pooled for sight in group]).mean(0) for group in (frontal, lateral)),
            *(pooled for half in halves for pooled in (half.mean((0, 1)), half.amax((0, 1)))),
            torch.tensor([frontal[0].anatomy.ratio or _USUAL_RATIO]),
        ]
    )


def pooled_over(cells: Floats, box: Floats) -> Floats:
    return np.tensordot(_coverage(box, len(cells)), cells, 2)


def box_features(maps: Floats, logits: Floats, cells: Floats, box: Floats) -> Floats:
    """For each finding: its heat in the box and in the view, the box's shape, and what the box looks like."""
    left, top, right, bottom = box.tolist()
    width, height = right - left, bottom - top
    odds = np.exp(maps.astype(np.float64))
    inside = np.log((odds * _coverage(box, maps.shape[-1])).sum((1, 2)))
    share = np.maximum(inside + math.log(width * height) - np.log(odds.mean((1, 2))), -8)
    heat = np.stack(
        [inside.clip(-10, 6) / 3, share / 2, np.exp(share), logits[: len(maps)].clip(-8, 5) / 3], 1
    )
    # Each is about 0 for a usual box. A box and its mirror image have the same shape.
    down, aside = 2.5 * (top + bottom - 1), 4 * abs(left + right - 1) - 1.6
    shape = np.array([down, aside, math.log(width) + 1.5, math.log(height) + 1.5])
    common = np.concatenate([shape, shape**2 / 2, pooled_over(cells, box), [1]])
    return np.concatenate([heat, np.tile(common, (len(maps), 1))], 1, dtype=np.float32)


def box_logits(weights: Tensor, features: Tensor) -> Tensor:
    """The last is that of no finding."""
    return torch.nn.functional.pad((features * weights).sum(-1), (0, 1))


def _coverage(box: Floats, side: int) -> Floats:
    """Each cell's share of the box."""
    edges = np.linspace(0, 1, side + 1, dtype=np.float32)
    across, down = (np.diff(edges.clip(box[axis], box[axis + 2])) for axis in (0, 1))
    return np.outer(down / down.sum(), across / across.sum())


def _as_grid(cells: Tensor) -> Tensor:
    return cells.unflatten(0, (math.isqrt(len(cells)), -1))
