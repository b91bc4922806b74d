"""Whether the similar cases share a case's findings."""

from collections.abc import Iterator, Sequence

import numpy as np

from medassist.datasets.record import Record
from medassist.evaluation.figures import Array, Figure, estimate
from medassist.evaluation.readings import Reading, membership, truths_of
from medassist.findings.vocabulary import CORE_FINDINGS


def retrieval_figures(readings: Sequence[Reading], library: Sequence[Record]) -> Iterator[Figure]:
    prevalences = membership((record.findings for record in library), CORE_FINDINGS).mean(0)
    shares = [
        membership((each.findings for each in reading.analysis.neighbours), CORE_FINDINGS).mean(0)
        for reading in readings
    ]
    truths, lifts = truths_of(readings, CORE_FINDINGS), np.array(shares) / prevalences
    yield estimate(
        "Headline", "Neighbours' lift, mean of the core findings", "value", _mean_lift, truths, lifts
    )
    for name, own, lift in zip(CORE_FINDINGS, truths.T, lifts.T, strict=True):
        yield estimate(
            "Core findings", name, "neighbours' lift", _mean_lift, own, lift, positives=int(own.sum())
        )


def _mean_lift(truths: Array, lifts: Array) -> float:
    return float(np.mean((lifts * truths).sum(0) / truths.sum(0)))
