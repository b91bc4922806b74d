"""What the network is told: which findings a view has, where they are, and where the lungs and heart are."""

import torch
from torch import Tensor, nn
from torch.nn.functional import (
    adaptive_avg_pool2d,
    binary_cross_entropy_with_logits,
    max_pool2d,
    one_hot,
    softplus,
)

from medassist.models.heads import pool_evidence
from medassist.training.sampler import Batch, Sampler

_POINTING_WEIGHT, _CELL_WEIGHT, _PRESENCE_WEIGHT, _OUTLINE_WEIGHT = 1.5, 1.0, 0.5, 12.0
_LEAST_COVER = 0.02
_RARE_IN_OUTPATIENTS = ("pneumothorax", "mass", "consolidation", "pulmonary edema")


class LabelLoss(nn.Module):
    """Each source has its own offsets, so that the tagger gains nothing by telling sources apart."""

    priors: Tensor

    def __init__(self, sampler: Sampler, outpatient_prior: float = 0.0) -> None:
        super().__init__()
        member = one_hot(sampler.sources).float().T * sampler.shares
        prevalence = (member @ (sampler.targets * sampler.weights) + 0.5) / (member @ sampler.weights + 1)
        priors, sources = torch.logit(prevalence), sampler.source_names
        if {"openi", "nih 288"} <= set(sources):
            rare = list(map(sampler.labels.index, _RARE_IN_OUTPATIENTS))
            clinic, ward = priors[sources.index("openi")], priors[sources.index("nih 288")]
            clinic[rare] = clinic[rare].lerp(ward[rare], outpatient_prior)
        self.register_buffer("priors", priors, persistent=False)
        self.offsets = nn.Parameter(torch.zeros_like(prevalence))

    def forward(self, logits: Tensor, batch: Batch) -> Tensor:
        shifted = logits.float() + (self.priors + self.offsets)[batch.sources]
        return binary_cross_entropy_with_logits(shifted, batch.targets, batch.weights, reduction="sum")


def region_loss(maps: Tensor, batch: Batch) -> Tensor:
    total = maps.new_zeros(())
    for row, label, regions in batch.regions:
        cells, cover = maps[row, label], adaptive_avg_pool2d(regions.masks, maps.shape[-1])
        fullest = cover.amax((1, 2), keepdim=True)
        # A region may have been moved out of the picture.
        cover = (cover / fullest.clamp(min=_LEAST_COVER))[fullest.flatten() > _LEAST_COVER]
        if not len(cover):
            continue
        inside = cover.amax(0)
        share = (cells.flatten().softmax(0) * inside.flatten()).sum()
        total = total - _POINTING_WEIGHT * (share + 1e-3).log()
        # Every region must show the finding by itself, so that one side is told from both.
        each = pool_evidence(cells + (cover + 1e-4).log())
        away = 1 - max_pool2d(inside[None], 3, 1, 1)[0]
        elsewhere = pool_evidence(cells + (away + 1e-4).log())
        total = total + _PRESENCE_WEIGHT * (softplus(-each).mean() + softplus(elsewhere))
        if regions.traced:
            within = (softplus(2 - cells) * inside).sum() / inside.sum()
            total = total + _CELL_WEIGHT * (within + (softplus(cells) * away).sum() / away.sum().clamp(min=1))
    return total


def outline_loss(logits: Tensor, masks: Tensor) -> Tensor:
    masks = adaptive_avg_pool2d(masks, logits.shape[-1])
    by_pixel = binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((2, 3))
    found = logits.sigmoid()
    dice = 2 * (found * masks).sum((2, 3)) / ((found + masks).sum((2, 3)) + 1)
    return _OUTLINE_WEIGHT * (by_pixel + 0.5 * (1 - dice)).mean(1).sum()
