"""Random changes to a batch of (n, 1, size, size) images, on whichever device holds it."""

import math

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One value for each image, shaped to broadcast over it."""
    return torch.empty(len(like), 1, 1, 1, device=like.device).uniform_(low, high)


def chance(like: Tensor, probability: float) -> Tensor:
    return uniform(like, 0, 1) < probability


def resized(images: Tensor, size: int) -> Tensor:
    if images.shape[-1] == size:
        return images
    return interpolate(images, size, mode="bicubic", antialias=True).float().clamp(0, 1)


def placement(like: Tensor, span: Tensor, degrees: float, shift: float, mirrored: Tensor) -> Tensor:
    """Affine matrices that each show `span` of an image's width, turned, shifted and perhaps mirrored."""
    angle = uniform(like, -1, 1) * math.radians(degrees)
    aspect = uniform(like, -0.08, 0.08).exp()
    across, down = span * aspect * (1 - 2 * mirrored.float()), span / aspect
    rows = (
        (across * angle.cos(), -down * angle.sin(), uniform(like, -shift, shift)),
        (across * angle.sin(), down * angle.cos(), uniform(like, -shift, shift)),
    )
    return torch.stack([torch.cat(row, dim=1).flatten(1) for row in rows], dim=1)


@torch.autocast("cpu", enabled=False)
@torch.autocast("cuda", enabled=False)
def place(images: Tensor, matrices: Tensor, padding: str = "zeros") -> Tensor:
    grid = affine_grid(matrices, list(images.shape), align_corners=False)
    return grid_sample(images, grid, "bicubic", padding, align_corners=False).clamp(0, 1)


def vary_tone(images: Tensor) -> Tensor:
    """Other detectors' and viewers' curves, and sharpness, which would otherwise give the collection away."""
    size = images.shape[-1]
    coarse = interpolate(
        interpolate(images, size * 4 // 7, mode="bilinear", antialias=True), size, mode="bicubic"
    )
    images = torch.where(chance(images, 0.15), coarse.float(), images)
    detail = images - avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = (images + uniform(images, -0.5, 0.8) * detail).clamp(0, 1) ** uniform(images, -0.3, 0.3).exp()
    images = images + uniform(images, -0.06, 0.06) * torch.sin(2 * math.pi * images)
    images = images * uniform(images, 0.9, 1.15) + uniform(images, -0.07, 0.04)
    return (images + torch.randn_like(images) * uniform(images, 0, 0.02) * chance(images, 0.3)).clamp(0, 1)
