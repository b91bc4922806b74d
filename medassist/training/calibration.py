"""Chooses, on `val`, how each finding's logits become a probability and a call."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.stats import mannwhitneyu

from medassist.analysis import Reliability
from medassist.findings.vocabulary import FINDINGS, VOCABULARY
from medassist.heat import hottest_box, spread
from medassist.models.checkpoint import Calibration
from medassist.models.tagger import Floats, likely_qualifier, sigmoid
from medassist.training.studies import Study

Truths = NDArray[np.bool_]
_LEAST_POSITIVES = 8
_CHANCE = 0.01
_LEAST_SENSITIVITY = 0.1
# Below this, more than five in six calls would be wrong.
_THRESHOLDS = np.arange(0.16, 0.501, 0.02).round(2)
# A missed incidental finding costs little, and a wrong one clutters a normal report.
_LEAST_INCIDENTAL_THRESHOLD = 0.3
_LEAST_QUALIFIED, _LEAST_RIGHT = 10, 0.8


def calibrate(train: Sequence[Study], val: Sequence[Study], spare: Sequence[Study]) -> dict[str, Calibration]:
    """`spare` is another collection's `val`. It measures the findings of which `val` has too few."""
    return {name: _calibrated(name, train, val, spare) for name in FINDINGS}


def _calibrated(
    name: str, train: Sequence[Study], val: Sequence[Study], spare: Sequence[Study]
) -> Calibration:
    logits, truths = _scored(name, val)
    prevalence = (sum(name in study.record.findings for study in train) + 0.5) / (len(train) + 1)
    curve = _curve(logits, truths, prevalence)
    threshold = _threshold(_probabilities(logits, *curve), truths)
    if VOCABULARY[name].incidental:
        threshold = max(threshold, _LEAST_INCIDENTAL_THRESHOLD)
    calibration = Calibration(*curve, threshold, False, None, {}, _usual_place(name, train))
    called = [
        study
        for study, chance in zip(val, _probabilities(logits, *curve), strict=True)
        if chance >= threshold
    ]
    measured = val
    if truths.sum() < _LEAST_POSITIVES and any(name in study.record.findings for study in spare):
        measured, (logits, truths) = spare, _scored(name, spare)
    if truths.sum() < _LEAST_POSITIVES or truths.all():
        return calibration
    chances = _probabilities(logits, *curve)
    calls = chances >= threshold
    reliability = Reliability(
        sensitivity=float(calls[truths].mean()),
        precision=float(truths[calls].mean()) if calls.any() else 0.0,
        positives=int(truths.sum()),
        cases=len(truths),
        collection=measured[0].record.collection,
    )
    beats_chance = mannwhitneyu(chances[truths], chances[~truths], alternative="greater").pvalue < _CHANCE
    return replace(
        calibration,
        # A finding that is next to never called is not ruled out by the model's silence.
        assessed=bool(beats_chance and reliability.sensitivity >= _LEAST_SENSITIVITY),
        reliability=reliability,
        qualifiers=_trusted_qualifiers(name, called),
    )


def _scored(name: str, studies: Sequence[Study]) -> tuple[Floats, Truths]:
    logits = np.array([study.logits[:, FINDINGS.index(name)] for study in studies])
    return logits, np.array([name in study.record.findings for study in studies])


def _probabilities(logits: Floats, lateral_weight: float, slope: float, intercept: float) -> Floats:
    return sigmoid(slope * (logits[:, 0] + lateral_weight * (logits[:, 1] - logits[:, 0])) + intercept)


def _curve(logits: Floats, truths: Truths, prevalence: float) -> tuple[float, float, float]:
    """Platt scaling with priors, since `val` has few positives. The intercept follows from the prevalence."""

    def with_intercept(weight: float, slope: float) -> tuple[float, float, float]:
        gap = lambda intercept: _probabilities(logits, weight, slope, intercept).mean() - prevalence  # noqa: E731
        return weight, slope, round(brentq(gap, -100, 100), 3)

    def posterior(curve: tuple[float, float, float]) -> float:
        chances = _probabilities(logits, *curve).clip(1e-5, 1 - 1e-5)
        prior = ((curve[0] - 0.35) / 0.15) ** 2 + ((curve[1] - 1.15) / 0.25) ** 2
        return float(np.log(np.where(truths, chances, 1 - chances)).sum() - prior / 2)

    grid = product((step / 10 for step in range(8)), (step / 10 for step in range(5, 19)))
    return max((with_intercept(*pair) for pair in grid), key=posterior)


def _threshold(chances: Floats, truths: Truths) -> float:
    """The best F1, with each label blended with its probability so that one case cannot decide it."""
    soft = 0.25 * truths + 0.75 * chances
    calls = chances >= _THRESHOLDS[:, None]
    return float(_THRESHOLDS[np.argmax(calls @ soft / (calls.sum(1) + soft.sum()))])


def _trusted_qualifiers(name: str, called: Sequence[Study]) -> dict[str, tuple[int, int]]:
    trusted = {}
    for kind in (kind for kind, values in VOCABULARY[name].qualifiers.items() if values):
        pairs = (
            (likely_qualifier(study.logits, name, kind), study.record.qualifiers.get((name, kind)))
            for study in called
        )
        right = [stated == true for stated, true in pairs if stated and true]
        if len(right) >= _LEAST_QUALIFIED and np.mean(right) >= _LEAST_RIGHT:
            trusted[kind] = (sum(right), len(right))
    return trusted


def _usual_place(name: str, train: Sequence[Study]) -> tuple[float, float, float, float]:
    having = [study for study in train if name in study.record.findings] or train
    maps = torch.stack([study.main.maps[FINDINGS.index(name)] for study in having])
    shares = maps.flatten(1).softmax(1).mean(0).view(maps.shape[1:]) + 1e-9
    return hottest_box(spread(shares.log().numpy(), np.array([0, 0, 1, 1], np.float32), 0))
