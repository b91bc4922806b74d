"""The tagger's outputs, and how those of an earlier vocabulary are matched to them."""

from collections.abc import Sequence

from medassist.findings.vocabulary import FINDINGS, QUALIFIER_LABELS

LABELS = (*FINDINGS, *QUALIFIER_LABELS)
# The logit of a label that a model never learnt.
NEVER = -20.0


def positions(wanted: Sequence[str], stored: Sequence[str]) -> list[int]:
    """Where each of `wanted` is in `stored`. What is missing is one past its end."""
    return [stored.index(name) if name in stored else len(stored) for name in wanted]
