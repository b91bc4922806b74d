"""The encoder's weights, rearranged for inference on a GPU.

Batch norms are folded into the convolutions before them, and each dense block writes into one buffer
instead of concatenating its layers' outputs over and over.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, linear, max_pool2d

_EPSILON = 1e-5


class _Norm(NamedTuple):
    scale: Tensor
    shift: Tensor

    def then_relu(self, cells: Tensor) -> Tensor:
        return torch.addcmul(self.shift, cells, self.scale).relu_()


class _Layer(NamedTuple):
    norm: _Norm
    squeeze: Tensor
    squeeze_bias: Tensor
    grow: Tensor


class FastEncoder:
    """Takes the state of `Encoder.features`. Activations are (views, height, width, channels)."""

    def __init__(self, weights: Mapping[str, Tensor], device: torch.device, dtype: torch.dtype) -> None:
        self._weights, self.device, self.dtype = weights, device, dtype
        self._stem = self._folded("conv0", "norm0")
        self._blocks = [self._block(f"denseblock{number}") for number in (1, 2, 3, 4)]
        self._transitions = [
            (
                self._norm(f"transition{number}.norm"),
                self._placed(weights[f"transition{number}.conv.weight"].flatten(1)),
            )
            for number in (1, 2, 3)
        ]
        self._last_norm = self._norm("norm5")

    def __call__(self, grey: Tensor) -> Tensor:
        """From (views, size, size) bytes on the device to (views, cells, cells, FEATURES)."""
        scaled = (grey[..., None] * (4 / 255) - 2).to(self.dtype).permute(0, 3, 1, 2)
        stem = conv2d(scaled, *self._stem, stride=2, padding=3).contiguous(memory_format=torch.channels_last)
        cells = max_pool2d(stem, 3, 2, 1).relu_().permute(0, 2, 3, 1)
        for block, (norm, squeeze) in zip(self._blocks, self._transitions, strict=False):
            # Pooling first gives the same result for a quarter of the work.
            pooled = avg_pool2d(norm.then_relu(self._grown(cells, block)).permute(0, 3, 1, 2), 2)
            cells = linear(pooled.permute(0, 2, 3, 1), squeeze)
        return self._last_norm.then_relu(self._grown(cells, self._blocks[-1]))

    @staticmethod
    def _grown(cells: Tensor, block: list[_Layer]) -> Tensor:
        filled, growth = cells.shape[-1], len(block[0].grow)
        buffer = cells.new_empty(*cells.shape[:3], filled + growth * len(block))
        buffer[..., :filled] = cells
        for norm, squeeze, bias, grow in block:
            squeezed = linear(norm.then_relu(buffer[..., :filled]), squeeze, bias).relu_()
            grown = conv2d(squeezed.permute(0, 3, 1, 2), grow, padding=1)
            buffer[..., filled : filled + growth] = grown.permute(0, 2, 3, 1)
            filled += growth
        return buffer

    def _block(self, block: str) -> list[_Layer]:
        names = (f"{block}.denselayer{number}" for number in count(1))
        layers = []
        for name in takewhile(lambda name: f"{name}.conv1.weight" in self._weights, names):
            squeeze, bias = self._folded(f"{name}.conv1", f"{name}.norm2")
            grow = self._placed(self._weights[f"{name}.conv2.weight"])
            layers.append(_Layer(self._norm(f"{name}.norm1"), squeeze.flatten(1), bias, grow))
        return layers

    def _affine(self, norm: str) -> tuple[Tensor, Tensor]:
        gain, bias, mean, variance = (
            self._weights[f"{norm}.{part}"].float()
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / (variance + _EPSILON).sqrt()
        return scale, bias - mean * scale

    def _norm(self, name: str) -> _Norm:
        return _Norm(*map(self._placed, self._affine(name)))

    def _folded(self, convolution: str, norm: str) -> tuple[Tensor, Tensor]:
        scale, shift = self._affine(norm)
        return self._placed(self._weights[f"{convolution}.weight"] * scale.view(-1, 1, 1, 1)), self._placed(
            shift
        )

    def _placed(self, tensor: Tensor) -> Tensor:
        layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
        return tensor.to(self.device, self.dtype, memory_format=layout)
