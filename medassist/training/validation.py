"""The figure that the progress bar shows after each epoch."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from medassist.findings.vocabulary import CORE_FINDINGS, FINDINGS
from medassist.models.device import has_bf16
from medassist.models.encoder import pool_evidence
from medassist.training.images import ImageSet


@torch.no_grad()
def view_logits(maps_of: Callable[[Tensor], Tensor], images: ImageSet, device: torch.device) -> Tensor:
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
        batches = torch.arange(len(images)).split(128)
        return torch.cat([pool_evidence(maps_of(images.batch(rows, device))) for rows in batches]).cpu()


def core_auroc(logits: Tensor, images: ImageSet) -> float:
    """The mean over the collections and their core findings, with a study's views averaged."""
    rows = defaultdict(list)
    for row, record in enumerate(images.records):
        rows[record.collection, record.id].append(row)
    scored = defaultdict(list)
    for (collection, _), study in rows.items():
        labels, mean = images.records[study[0]].labels, logits[study].mean(0).tolist()
        for name in set(CORE_FINDINGS) & set(labels):
            scored[collection, name].append((labels[name], mean[FINDINGS.index(name)]))
    areas = [roc_auc_score(*zip(*pairs, strict=True)) for pairs in scored.values() if len(dict(pairs)) == 2]
    return float(np.mean(areas)) if areas else float("nan")
