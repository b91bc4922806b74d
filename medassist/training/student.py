"""Trains the DenseNet: on the labels, on its teachers' view of the same pixels, and on the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, smooth_l1_loss

from medassist.findings.vocabulary import FINDINGS
from medassist.models.encoder import FEATURES, Encoder, pool_evidence
from medassist.training.augment import chance, resized, uniform, vary_tone
from medassist.training.checks import check_loss
from medassist.training.examples import Batch, Examples, TaggingLoss
from medassist.training.images import ImageSet
from medassist.training.loop import Schedule, fit
from medassist.training.negatives import misoriented, negatives
from medassist.training.teacher import Teacher
from medassist.training.validation import core_auroc, view_logits

_LOGIT_WEIGHT, _MAP_WEIGHT, _FEATURE_WEIGHT, _CHECK_WEIGHT = 6.0, 1.0, 6.0, 2.0
_BLENDED_SHARE = 0.3


@dataclass(frozen=True)
class StudentRecipe:
    size: int
    schedule: Schedule
    batch_size: int = 128
    label_weight: float = 0.25
    """Beside the teachers' losses."""
    frozen_layers: int = 0
    """How many of the DenseNet's first layers stay as they are. 6 is the stem and the first block."""


class _Student(nn.Module):
    """The encoder, with the parts that only training needs."""

    def __init__(self, examples: Examples, teachers: Sequence[Teacher]) -> None:
        super().__init__()
        self.encoder = Encoder(len(examples.names))
        self.tagging = TaggingLoss(examples)
        self.imitators = nn.ModuleList(nn.Conv2d(FEATURES, teacher.width, 1) for teacher in teachers)
        self.standardisers = nn.ModuleList(
            nn.BatchNorm2d(teacher.width, 1e-3, affine=False) for teacher in teachers
        )

    def train(self, mode: bool = True) -> "_Student":
        super().train(mode)
        # A frozen layer keeps its batch statistics too.
        for layer in self.encoder.features.children():
            if not any(parameter.requires_grad for parameter in layer.parameters()):
                layer.eval()
        return self

    def imitation_loss(
        self, features: Tensor, maps: Tensor, images: Tensor, teachers: Sequence[Teacher]
    ) -> Tensor:
        with torch.no_grad():
            seen = [teacher(images) for teacher in teachers]
            each = torch.stack(
                [teacher.tagger(own).float() for teacher, own in zip(teachers, seen, strict=True)]
            )
            wanted = [
                standardise(own.float()) for standardise, own in zip(self.standardisers, seen, strict=True)
            ]
        gaps = smooth_l1_loss(pool_evidence(maps), pool_evidence(each).mean(0), reduction="none")
        logits = gaps[:, : len(FINDINGS)].mean() + 0.3 * gaps[:, len(FINDINGS) :].mean()
        copies = (
            mse_loss(imitate(features).float(), own)
            for imitate, own in zip(self.imitators, wanted, strict=True)
        )
        return (
            _LOGIT_WEIGHT * logits
            + _MAP_WEIGHT * smooth_l1_loss(maps.float(), each.mean(0))
            + _FEATURE_WEIGHT * torch.stack(list(copies)).mean()
        )


def train_student(
    recipe: StudentRecipe,
    teachers: Sequence[Teacher],
    examples: Examples,
    others: ImageSet,
    val: ImageSet,
    state_file: Path,
    start: Mapping[str, Tensor] | None = None,
) -> Encoder:
    """`start` holds the weights of an earlier stage."""
    device = examples.device
    student = _Student(examples, teachers).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    encoder = student.encoder
    if start:
        student.load_state_dict(student.state_dict() | dict(start))
    elif teachers:
        _borrow_stem(encoder, teachers)
    for layer in _layers(encoder)[: recipe.frozen_layers]:
        layer.requires_grad_(False)

    def loss_of(rows: Tensor) -> Tensor:
        batch = examples.draw(rows)
        chests, odd = len(rows), max(1, len(rows) // 12)
        turned, negative, turns = misoriented(batch.images[:odd])
        strangers = others.batch(torch.randint(len(others), (odd,), device=device), device)
        upright, batch = _blended(batch)
        images = torch.cat([upright, turned, negatives(batch.images[-odd:], strangers)])
        images = vary_tone(resized(images, recipe.size))
        features = encoder(images.contiguous(memory_format=torch.channels_last))
        maps = encoder.tagger(features[:chests])
        checks = encoder.checks(features.mean((2, 3))).float()
        # The teachers see the tones unchanged, which teaches the student to ignore them.
        imitation = student.imitation_loss(features[:chests], maps, upright, teachers) if teachers else 0
        return (
            (recipe.label_weight if teachers else 1) * student.tagging(maps, batch)
            + imitation
            + _CHECK_WEIGHT * check_loss(checks, batch.lateral, negative, turns)
        )

    def validate() -> float:
        logits = view_logits(lambda grey: encoder.tagger(encoder(resized(grey, recipe.size))), val, device)
        return core_auroc(logits, val)

    fit(
        student,
        lambda _: examples.shuffled(recipe.batch_size),
        loss_of,
        recipe.schedule,
        state_file,
        validate=validate,
    )
    return encoder


def _layers(encoder: Encoder) -> list[nn.Module]:
    """Counted as torchvision does, with the stem's ReLU and pooling."""
    convolution, norm, *rest = encoder.features.children()
    return [convolution, norm, nn.Identity(), nn.Identity(), *rest]


@torch.no_grad()
def _borrow_stem(encoder: Encoder, teachers: Sequence[Teacher]) -> None:
    """A ResNet's first filters have the DenseNet's shape, and are slow to learn from nothing."""
    stem = encoder.features.conv0.weight
    for layer in (layer for teacher in teachers for layer in teacher.modules()):
        if isinstance(layer, nn.Conv2d) and layer.weight.shape == (len(stem), 3, *stem.shape[2:]):
            grey = layer.weight.sum(1, keepdim=True)
            alive = grey.flatten(1).norm(dim=1) > 0.1 * grey.flatten(1).norm(dim=1).mean()
            stem[alive] = grey[alive] * stem.std() / grey[alive].std((1, 2, 3), keepdim=True)


def _blended(batch: Batch) -> tuple[Tensor, Batch]:
    """Blends some images with others. The teachers have not memorised those, so they have more to teach."""
    images = batch.images
    share = uniform(images, 0, 0.5) * chance(images, _BLENDED_SHARE)
    pure = (share < 0.15).flatten()
    return images.lerp(images.roll(1, 0), share), replace(
        batch,
        weights=batch.weights * pure[:, None],
        lateral=torch.where(pure, batch.lateral, -1),
        box_masks=batch.box_masks * pure.view(-1, 1, 1, 1),
    )
