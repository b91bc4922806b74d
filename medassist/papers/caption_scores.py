"""The papers' scores of captions, and ours of what they say is wrong."""

import warnings
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from nltk.stem.porter import PorterStemmer
from nltk.translate.bleu_score import corpus_bleu, sentence_bleu
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sklearn.metrics import f1_score

from medassist.datasets.record import Record
from medassist.evaluation.readings import membership
from medassist.findings.reader import asserted
from medassist.findings.vocabulary import CORE_FINDINGS
from medassist.papers.protocol import romibed_stems, thesis_words
from medassist.papers.wordnet import wordnet

DISTINCT = "distinct captions"
_PORTER = SimpleNamespace(stem=cache(PorterStemmer().stem))
_ROUGE = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=str.split))


def thesis_scores(
    rows: Sequence[Record], captions: Sequence[str], delimited: bool = False
) -> dict[str, float]:
    """With `delimited`, each sentence's end counts as a word."""
    references, written = (
        [thesis_words(text, delimited) for text in own] for own in ([row.report for row in rows], captions)
    )
    pairs = list(zip(references, written, strict=True))
    with warnings.catch_warnings(action="ignore"):
        bleus = corpus_bleu(
            [[own] for own in references], written, [(1 / order,) * order for order in (1, 2, 3, 4)]
        )
    return {f"BLEU-{order}": float(bleu) for order, bleu in enumerate(bleus, start=1)} | {
        "METEOR": float(
            np.mean([single_meteor_score(*pair, stemmer=_PORTER, wordnet=wordnet()) for pair in pairs])
        ),
        "ROUGE-L": float(np.mean([_ROUGE.score(*map(" ".join, pair))["rougeL"].fmeasure for pair in pairs])),
        DISTINCT: len(set(captions)),
    }


def romibed_scores(rows: Sequence[Record], captions: Sequence[str]) -> dict[str, float]:
    pairs = [
        ([romibed_stems(row.report)], romibed_stems(text)) for row, text in zip(rows, captions, strict=True)
    ]
    with warnings.catch_warnings(action="ignore"):
        return {
            "BLEU": float(
                np.mean([sentence_bleu(*pair, smoothing_function=_skip_unmatched) for pair in pairs])
            ),
            "BLEU, unsmoothed": float(np.mean([sentence_bleu(*pair) for pair in pairs])),
            DISTINCT: len(set(captions)),
        }


def clinical_f1(rows: Sequence[Record], captions: Sequence[str]) -> float:
    """The core findings that the captions assert, against the collection's labels."""
    true = membership((row.findings for row in rows), CORE_FINDINGS)
    said = membership(map(cache(asserted), captions), CORE_FINDINGS)
    return float(f1_score(true, said, average="macro", zero_division=0))


def _skip_unmatched(precisions: Sequence[Fraction], **_: Any) -> list[Fraction]:
    """As NLTK 3.2 did, which ImageCLEF scored with: an order of n-grams without a match is left out."""
    return [precision if precision.numerator else Fraction(1) for precision in precisions]
