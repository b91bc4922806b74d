"""DenseNet-121 (Huang et al. 2017) for one grey channel. Its weights have the names that timm's have."""

from collections.abc import Callable
from operator import call
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, max_pool2d

STEM_CHANNELS, SECOND_CHANNELS, FEATURES = 64, 512, 1024
_GROWTH, _BOTTLENECK = 32, 128


class Stages(NamedTuple):
    """Feature maps at a quarter, an eighth, a sixteenth and a thirty-second of the image's size."""

    stem: Tensor
    second: Tensor
    third: Tensor
    fourth: Tensor


class _DenseLayer(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm1 = nn.BatchNorm2d(channels)
        self.conv1 = nn.Conv2d(channels, _BOTTLENECK, 1, bias=False)
        self.norm2 = nn.BatchNorm2d(_BOTTLENECK)
        self.conv2 = nn.Conv2d(_BOTTLENECK, _GROWTH, 3, padding=1, bias=False)

    def forward(self, cells: Tensor) -> Tensor:
        squeezed = self.conv1(self.norm1(cells).relu_())
        return torch.cat([cells, self.conv2(self.norm2(squeezed).relu_())], dim=1)


def _dense_block(channels: int, layers: int) -> nn.Sequential:
    block = nn.Sequential()
    for number in range(layers):
        block.add_module(f"denselayer{number + 1}", _DenseLayer(channels + number * _GROWTH))
    return block


class _Transition(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        self.conv = nn.Conv2d(channels, channels // 2, 1, bias=False)

    def activate(self, cells: Tensor) -> Tensor:
        return self.norm(cells).relu_()

    def reduce(self, activated: Tensor) -> Tensor:
        # Pooling first gives the paper's result for a quarter of the work.
        return self.conv(avg_pool2d(activated, 2))


class DenseNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv0 = nn.Conv2d(1, STEM_CHANNELS, 7, stride=2, padding=3, bias=False)
        self.norm0 = nn.BatchNorm2d(STEM_CHANNELS)
        self.denseblock1, self.transition1 = _dense_block(64, 6), _Transition(256)
        self.denseblock2, self.transition2 = _dense_block(128, 12), _Transition(SECOND_CHANNELS)
        self.denseblock3, self.transition3 = _dense_block(256, 24), _Transition(FEATURES)
        self.denseblock4, self.norm5 = _dense_block(512, 16), nn.BatchNorm2d(FEATURES)

    def lower_layers(self) -> list[nn.Module]:
        """Those that `lower` runs."""
        first = [self.conv0, self.norm0, self.denseblock1, self.transition1]
        return [*first, self.denseblock2, self.transition2.norm]

    def lower(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """From (views, 1, size, size), between 0 and 1, to the first two stages."""
        stem = max_pool2d(self.norm0(self.conv0(grey * 4 - 2)).relu_(), 3, 2, 1)
        first = self.transition1.activate(self.denseblock1(stem))
        return stem, self.transition2.activate(self.denseblock2(self.transition1.reduce(first)))

    def upper(self, stem: Tensor, second: Tensor, run: Callable[..., Tensor] = call) -> Stages:
        """`run` applies a dense block to its input."""
        third = self.transition3.activate(run(self.denseblock3, self.transition2.reduce(second)))
        fourth = self.norm5(run(self.denseblock4, self.transition3.reduce(third))).relu_()
        return Stages(stem, second, third, fourth)

    def forward(self, grey: Tensor) -> Stages:
        return self.upper(*self.lower(grey))
