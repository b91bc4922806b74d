"""The outlines of the lungs and heart, and the ratio, against those that people drew."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from medassist.datasets.record import Record
from medassist.evaluation.figures import Figure, share
from medassist.imaging import read_image
from medassist.models.anatomy import Mask, anatomy_of, organs_of
from medassist.models.model import Model
from medassist.training.regions import organ_masks

_TABLE = "Outlines"


def outline_figures(model: Model, records: Sequence[Record]) -> Iterator[Figure]:
    """The true ratio is the publisher's where there is one, and else is measured on the true outlines."""
    lungs, hearts, errors, measured = [], [], [], []
    for record in records:
        (view,) = model.look([read_image(record.paths[0])])
        if record.outlines is None or view.sight.outlines is None:
            continue
        found = organs_of(view.sight.outlines)
        drawn = organ_masks(record.outlines, torch.tensor(view.crop), len(found[0])) - 0.5
        right, left, heart = (drawn > 0).numpy()
        lungs.append(_dice(found[0] | found[1], right | left))
        hearts.append(_dice(found[2], heart))
        true = float(record.facts["cardiothoracic ratio"] or anatomy_of(drawn).ratio or "nan")
        measured.append(view.sight.anatomy.ratio is not None)
        if view.sight.anatomy.ratio and not np.isnan(true):
            errors.append(abs(view.sight.anatomy.ratio - true))
    rows: dict[str, Sequence[float]] = {
        "Dice of the lungs": lungs,
        "Dice of the heart": hearts,
        "Mean error of the cardiothoracic ratio": errors,
        "Share of views given a ratio": measured,
    }
    yield from (share(_TABLE, row, "value", own) for row, own in rows.items() if own)


def _dice(found: Mask, true: Mask) -> float:
    return float(2 * (found & true).sum() / (found.sum() + true.sum()))
