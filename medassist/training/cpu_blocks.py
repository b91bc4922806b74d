"""A dense block's training step, arranged for a CPU.

Every layer of a block normalises the same channels by the same batch statistics, so here each channel is
normalised once, into one buffer. The first norm's scales are not trained, since the convolution after it can
do their work. The outputs, the statistics and all other gradients are the plain block's.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

# Rows whose length is a power of two would compete for the same lines of the cache.
_ROW_PADDING = 16


class _Squeeze(torch.autograd.Function):
    """A layer's scale, shift, ReLU and 1×1 convolution, on all the normalised channels so far."""

    @staticmethod
    def forward(
        context: Any, newest: Tensor, scale: Tensor, shift: Tensor, weight: Tensor, shared: list[Tensor]
    ) -> Tensor:
        context.shared, context.newest = shared, slice(len(scale) - newest.shape[1], len(scale))
        shared[0][:, context.newest] = newest
        active = torch.addcmul(shift, shared[0][:, : len(scale)], scale).relu_()
        context.save_for_backward(active, scale, weight)
        return active @ weight.T

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None, Tensor, Tensor, None]:
        (active, scale, weight), gradients = context.saved_tensors, context.shared[1]
        of_active = upstream @ weight
        torch.ops.aten.threshold_backward(of_active, active, 0, grad_input=of_active)
        gradients[:, : len(scale)].addcmul_(of_active, scale)
        # The later layers have all added theirs by now, so the newest channels' gradient is whole.
        return gradients[:, context.newest].contiguous(), None, of_active.sum(0), upstream.T @ active, None


def train_block(block: nn.Sequential, cells: Tensor) -> Tensor:
    """In place of `block(cells)`, in training mode and float32."""
    layers: list[Any] = list(block)
    views, _, height, width = cells.shape
    widest = layers[-1].norm1.num_features
    shape = views * height * width, widest + _ROW_PADDING
    shared, pieces, filled = [cells.new_empty(shape), cells.new_zeros(shape)], [cells], 0
    means, variances = cells.new_zeros(2, widest).unbind()
    for layer in layers:
        norm, newest = layer.norm1, pieces[-1].permute(0, 2, 3, 1).flatten(0, 2)
        statistics = newest.new_zeros(newest.shape[1]), newest.new_ones(newest.shape[1])
        newest = batch_norm(newest, *statistics, training=True, momentum=1.0, eps=norm.eps)
        means[filled : norm.num_features], variances[filled : norm.num_features] = statistics
        filled = norm.num_features
        norm.running_mean.lerp_(means[:filled], norm.momentum)
        norm.running_var.lerp_(variances[:filled], norm.momentum)
        squeezed = _Squeeze.apply(
            newest, norm.weight.detach(), norm.bias, layer.conv1.weight.flatten(1), shared
        )
        squeezed = squeezed.view(views, height, width, -1).permute(0, 3, 1, 2)
        pieces.append(layer.conv2(layer.norm2(squeezed).relu_()))
    return torch.cat(pieces, dim=1)
