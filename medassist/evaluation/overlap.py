"""Word overlap with the real reports, beside a constant report that never looks at the image."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from nltk.translate.bleu_score import brevity_penalty, modified_precision
from rouge_score.rouge_scorer import RougeScorer

from medassist.datasets.record import Record
from medassist.evaluation.figures import Array, Figure, estimate
from medassist.evaluation.readings import Reading

_TABLE = "Beside doing nothing"
_CONSTANTS_TRIED = 20


def overlap_figures(
    readings: Sequence[Reading], train: Sequence[Record], val: Sequence[Record]
) -> Iterator[Figure]:
    yield from text_figures(_TABLE, "MedAssist", readings)
    yield from text_figures(_TABLE, "baseline", readings, constant_report(train, val))


def text_figures(
    table: str, system: str, readings: Sequence[Reading], constant: str | None = None
) -> Iterator[Figure]:
    """Of the drafts, or of `constant` in place of each."""
    reports = [reading.record.report for reading in readings]
    texts = [reading.text if constant is None else constant for reading in readings]
    counts, rouge = ngram_counts(reports, texts), RougeScorer(["rougeL"])
    for order in (1, 4):
        yield estimate(table, f"BLEU-{order}", system, partial(bleu, order=order), counts)
    scores = [rouge.score(*pair)["rougeL"].fmeasure for pair in zip(reports, texts, strict=True)]
    yield estimate(table, "ROUGE-L", system, np.mean, np.array(scores))


def constant_report(train: Sequence[Record], val: Sequence[Record]) -> str:
    """Of the commonest reports, normal ones if any are so tagged, the one with the best BLEU-4 on `val`."""
    normal = [record for record in train if "normal" in record.tags] or train
    common = Counter(record.report for record in normal if record.report).most_common(_CONSTANTS_TRIED)
    reports = [record.report for record in val]
    return max(dict(common), key=lambda text: bleu(ngram_counts(reports, [text] * len(val)), 4), default="")


def ngram_counts(reports: Sequence[str], texts: Sequence[str]) -> Array:
    """For each pair: the matched 1- to 4-grams, all of them, and the report's length."""
    rows = []
    for report, text in zip(reports, texts, strict=True):
        reference, words = (re.findall(r"\w+", each.lower()) for each in (report, text))
        parts = [modified_precision([reference], words, order) for order in (1, 2, 3, 4)]
        rows.append(
            [*(part.numerator for part in parts), *(part.denominator for part in parts), len(reference)]
        )
    return np.array(rows)


def bleu(counts: Array, order: int) -> float:
    """NLTK's unsmoothed corpus BLEU."""
    totals = counts.sum(0)
    return brevity_penalty(totals[8], totals[4]) * np.prod(totals[:order] / totals[4 : 4 + order]) ** (
        1 / order
    )
