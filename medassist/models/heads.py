"""What reads the DenseNet's one pass: a map and a logit for each label, and the organs' outlines."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from medassist.models.densenet import FEATURES, SECOND_CHANNELS, STEM_CHANNELS, Stages

CELL_FEATURES = 128
ORGANS = ("right lung", "left lung", "heart")


def pool_evidence(maps: Tensor) -> Tensor:
    """A view's logits from its cells' logits. Averaging the odds lets one cell carry a small finding."""
    cells = maps.flatten(-2).float()
    return torch.logsumexp(cells, dim=-1) - math.log(cells.shape[-1])


def _enlarged(cells: Tensor, like: Tensor) -> Tensor:
    return interpolate(cells, like.shape[2:], mode="bilinear")


def _refinement(channels: int, outputs: int) -> nn.Sequential:
    # A group norm, because a batch may hold a single outlined image.
    convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(4, outputs), nn.ReLU())


class Neck(nn.Module):
    """Joins the last two stages in one grid of cells, each of which knows where it lies."""

    def __init__(self) -> None:
        super().__init__()
        self.third, self.fourth = (nn.Conv2d(FEATURES, CELL_FEATURES, 1) for _ in range(2))
        self.position = nn.Conv2d(2, CELL_FEATURES, 1, bias=False)
        self.joined = nn.BatchNorm2d(CELL_FEATURES)
        self.mix = nn.Conv2d(CELL_FEATURES, CELL_FEATURES, 3, padding=1, bias=False)
        self.mixed = nn.BatchNorm2d(CELL_FEATURES)

    def forward(self, stages: Stages) -> Tensor:
        third = self.third(stages.third)
        steps = (torch.linspace(-1, 1, length, device=third.device) for length in third.shape[2:])
        position = self.position(torch.stack(torch.meshgrid(*steps, indexing="ij"))[None].to(third.dtype))
        joined = self.joined(third + _enlarged(self.fourth(stages.fourth), third) + position).relu()
        return (joined + self.mixed(self.mix(joined))).relu()


class Tagger(nn.Module):
    def __init__(self, labels: int) -> None:
        super().__init__()
        self.cells, self.pooled = nn.Conv2d(CELL_FEATURES, labels, 1), nn.Linear(FEATURES, labels)
        nn.init.zeros_(self.pooled.weight)

    def forward(self, cells: Tensor, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """The maps, and the view's logits."""
        maps = self.cells(cells).float()
        return maps, pool_evidence(maps) + self.pooled(pooled)


class Outliner(nn.Module):
    """Logits of `ORGANS`, at a quarter of the image's size."""

    def __init__(self) -> None:
        super().__init__()
        self.cells, self.second = nn.Conv2d(CELL_FEATURES, 32, 1), nn.Conv2d(SECOND_CHANNELS, 32, 1)
        self.coarse = _refinement(32, 24)
        self.stem = nn.Conv2d(STEM_CHANNELS, 24, 1)
        self.fine = _refinement(24, 16)
        self.organs = nn.Conv2d(16, len(ORGANS), 1)

    def forward(self, cells: Tensor, second: Tensor, stem: Tensor) -> Tensor:
        coarse = self.coarse((_enlarged(self.cells(cells), second) + self.second(second)).relu())
        return self.organs(self.fine((_enlarged(coarse, stem) + self.stem(stem)).relu())).float()


class Heads(nn.Module):
    def __init__(self, labels: int) -> None:
        super().__init__()
        self.neck, self.tagger, self.outliner = Neck(), Tagger(labels), Outliner()
