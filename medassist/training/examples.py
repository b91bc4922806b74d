"""Labelled chest radiographs, drawn as augmented batches, and the loss of a tagger on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, binary_cross_entropy_with_logits

from medassist.datasets.record import Record, View
from medassist.findings.vocabulary import CORE_FINDINGS, FINDINGS
from medassist.models.encoder import pool_evidence
from medassist.training.augment import chance, place, placement, uniform
from medassist.training.images import ImageSet
from medassist.training.targets import mirrored_order, targets_of

_MASK_SIDE = 28
_LATERAL_WEIGHT = 0.7
_BOX_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class Batch:
    images: Tensor
    targets: Tensor
    weights: Tensor
    sources: Tensor
    lateral: Tensor
    """1, 0, or -1 when unknown."""
    box_masks: Tensor
    box_labels: Tensor


class Examples:
    def __init__(
        self,
        images: ImageSet,
        names: Sequence[str],
        device: torch.device,
        per_epoch: int | None = None,
        stressed: Sequence[str] = CORE_FINDINGS,
    ) -> None:
        """With `per_epoch`, an epoch is a sample of that many views, rich in the `stressed` findings."""
        self.images, self.names, self.device, self.per_epoch = images, names, device, per_epoch
        self.stressed = stressed
        pairs = torch.tensor(
            [targets_of(record, names, stressed) for record in images.records], device=device
        )
        lateral = [{"lateral": 1, "frontal": 0}.get(view.projection, -1) for view in images.views]
        self.lateral = torch.tensor(lateral, device=device)
        self.targets = pairs[..., 0]
        self.weights = pairs[..., 1] * torch.where(self.lateral == 1, _LATERAL_WEIGHT, 1.0)[:, None]
        sources = [(record.collection, record.facts.get("stratum", "")) for record in images.records]
        self.source_names = sorted(set(sources))
        self.sources = torch.tensor([self.source_names.index(source) for source in sources], device=device)
        self.mirror = torch.tensor(mirrored_order(names), device=device)
        self.box_masks, self.box_labels = (tensor.to(device) for tensor in _box_masks(images))

    def shuffled(self, batch_size: int) -> list[Tensor]:
        """An epoch's batches of rows, all of one size."""
        if self.per_epoch and self.per_epoch < len(self.images):
            pairs = zip(self.images.records, self.images.views, strict=True)
            worth = torch.tensor([_worth(record, view, self.stressed) for record, view in pairs])
            chosen = torch.multinomial(worth, self.per_epoch)
            rows = chosen[torch.randperm(len(chosen))].to(self.device)
        else:
            rows = torch.randperm(len(self.images), device=self.device)
        batch_size = min(batch_size, len(rows))
        return list(rows[: len(rows) // batch_size * batch_size].view(-1, batch_size))

    def draw(self, rows: Tensor) -> Batch:
        images = self.images.batch(rows, self.device)
        mirrored = chance(images, 0.35)
        matrices = placement(images, uniform(images, 0.76, 1.08), 10, 0.1, mirrored)
        targets = self.targets[rows]
        return Batch(
            images=place(images, matrices),
            targets=torch.where(mirrored.view(-1, 1), targets[:, self.mirror], targets),
            weights=self.weights[rows],
            sources=self.sources[rows],
            lateral=self.lateral[rows],
            box_masks=place(self.box_masks[rows].float(), matrices),
            box_labels=self.box_labels[rows],
        )


class TaggingLoss(nn.Module):
    """Each collection has its own offsets, so that the tagger gains nothing by telling them apart."""

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        member = nn.functional.one_hot(examples.sources).float().T
        prevalence = (member @ (examples.targets * examples.weights) + 0.5) / (member @ examples.weights + 1)
        self.offsets = nn.Parameter(torch.logit(prevalence))

    def forward(self, maps: Tensor, batch: Batch, logits: Tensor | None = None) -> Tensor:
        logits = (pool_evidence(maps) if logits is None else logits) + self.offsets[batch.sources]
        tagging = binary_cross_entropy_with_logits(logits, batch.targets, batch.weights, reduction="sum")
        boxed = maps[torch.arange(len(maps), device=maps.device), batch.box_labels].flatten(1).float()
        inside = adaptive_avg_pool2d(batch.box_masks, maps.shape[-1]).flatten(1)
        share = (boxed.softmax(1) * inside).sum(1) / inside.amax(1).clamp(min=1e-3)
        pointing = -((share + 1e-3).log() * (inside.amax(1) > 0)).sum()
        return (tagging + _BOX_WEIGHT * pointing) / len(maps)


def _worth(record: Record, view: View, stressed: Sequence[str]) -> float:
    """Open-i's labels are the cleanest, and most of its studies are normal."""
    abnormal = 4.0 if any(record.labels.get(name) for name in stressed) else 1.0
    source = {"nih": 0.4, "roco": 0.25}.get(record.collection, 1.3)
    return abnormal * source * (0.6 if view.projection == "lateral" else 1.0)


def _box_masks(images: ImageSet) -> tuple[Tensor, Tensor]:
    masks = torch.zeros(len(images), 1, _MASK_SIDE, _MASK_SIDE, dtype=torch.bool)
    labels = torch.zeros(len(images), dtype=torch.long)
    centres = (torch.arange(_MASK_SIDE) + 0.5) / _MASK_SIDE
    for row, record in enumerate(images.records):
        if record.boxes:
            box, (left, top, right, bottom) = record.boxes[0], images.crops[row]
            across, down = left + centres * (right - left), top + centres * (bottom - top)
            masks[row] = (
                ((down > box.top) & (down < box.bottom))[:, None] & (across > box.left) & (across < box.right)
            )
            labels[row] = FINDINGS.index(box.finding)
    return masks, labels
