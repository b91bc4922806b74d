"""Images that the checks must notice: turned and inverted chests, and things that are no chest at all."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate

from medassist.training.augment import chance, place, placement, uniform


def misoriented(images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The images, whether each is now a negative, and the anticlockwise quarter turns that put it right."""
    negative = chance(images, 0.5)
    turns = torch.randint(4, (len(images),), device=images.device)
    options = torch.stack([torch.where(negative, 1 - images, images).rot90(-k, (2, 3)) for k in range(4)])
    return options[turns, torch.arange(len(images), device=images.device)], negative.flatten(), turns


@torch.autocast("cpu", enabled=False)
@torch.autocast("cuda", enabled=False)
def negatives(chests: Tensor, others: Tensor) -> Tensor:
    """As many as `chests`. Close-ups and distortions of chests stand in for radiographs of other parts."""
    mirrored = chance(chests, 0.5)
    close_up = place(chests, placement(chests, uniform(chests, 0.15, 0.38), 180, 0.75, mirrored))
    cut_out = close_up * (_clouds(chests, 3) > uniform(chests, 0.2, 0.5))
    other = place(others, placement(others, uniform(others, 0.6, 1.15), 20, 0.1, mirrored))
    kinds: tuple[Tensor, ...] = (
        other,
        other,
        other,
        other,
        close_up,
        cut_out,
        _distorted(chests),
        _texture(chests),
    )
    kinds += (_limb(close_up),) * 3
    chosen = torch.randint(len(kinds), (len(chests),), device=chests.device)
    images = _stretched(torch.stack(kinds)[chosen, torch.arange(len(chests), device=chests.device)])
    return torch.where(chance(images, 0.5), misoriented(images)[0], images) * chance(images, 0.98)


def _limb(grain: Tensor) -> Tensor:
    """A synthetic one: hollow bones in a band of soft tissue, perhaps between a collimator's shadows."""
    steps = torch.linspace(-1, 1, grain.shape[-1], device=grain.device)
    angle = uniform(grain, -0.4, 0.4)
    straight = steps * angle.cos() + steps[:, None] * angle.sin() + uniform(grain, -0.2, 0.2)
    across, width = straight + 0.25 * (_clouds(grain, 3) - 0.5), uniform(grain, 0.25, 0.8)

    def rod(centre: Tensor | float, radius: Tensor) -> Tensor:
        return (1 - ((across - centre) / radius) ** 2).clamp(min=0).sqrt()

    image = 0.5 * rod(0, width * (0.7 + 0.6 * _clouds(grain, 3)).clamp(min=0.3))
    for present in (1.0, 0.7, 0.2):
        centre = width * uniform(grain, -0.5, 0.5)
        radius = width * uniform(grain, 0.1, 0.4) * (0.6 + _clouds(grain, 4)).clamp(min=0.3)
        bone = rod(centre, radius) - uniform(grain, 0.2, 0.6) * rod(centre, 0.7 * radius)
        image = image + chance(grain, present) * uniform(grain, 0.3, 0.7) * bone
    image = _stretched(image * (1 + uniform(grain, 0, 0.7) * (grain - 0.5))) ** uniform(grain, 0.4, 1.1)
    return torch.where(straight.abs() > uniform(grain, 0.55, 1.4), uniform(grain, 0, 1).round(), image)


def _clouds(like: Tensor, cells: int) -> Tensor:
    return interpolate(
        torch.rand(len(like), 1, cells, cells, device=like.device), like.shape[2:], mode="bicubic"
    )


def _distorted(images: Tensor) -> Tensor:
    still = placement(images, uniform(images, 0.4, 0.7), 180, 0.3, chance(images, 0.5))
    drift = torch.cat([_clouds(images, 5), _clouds(images, 5)], dim=1).permute(0, 2, 3, 1) - 0.5
    return grid_sample(
        images, affine_grid(still, list(images.shape), False) + 1.6 * drift, align_corners=False
    )


def _texture(like: Tensor) -> Tensor:
    layers = (_clouds(like, cells) * uniform(like, 0, 1) ** 4 for cells in (2, 4, 9, 28, like.shape[-1]))
    texture = _stretched(torch.stack(list(layers)).sum(0))
    steps = uniform(like, 1, 6).round()
    return torch.where(chance(like, 0.4), (texture * steps).round() / steps, texture)


def _stretched(images: Tensor) -> Tensor:
    low, high = images.amin((2, 3), keepdim=True), images.amax((2, 3), keepdim=True)
    return (images - low) / (high - low + 1e-6)
