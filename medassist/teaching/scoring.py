"""A reader's findings against the reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from medassist.errors import MedAssistError
from medassist.findings.vocabulary import VOCABULARY
from medassist.teaching.reference import Reference, Stated

Outcome = Literal["missed", "wrong side", "false call", "found", "not scored", "ruled out"]
Calls = Mapping[str, str | None]
"""The findings that the reader names, each with its side."""

# Words between which two readers of one abnormality may choose.
_ALIKE = (
    {"opacity", "airspace disease", "consolidation"},
    {"nodule", "mass"},
    {"hyperinflation", "emphysema"},
    {"vascular congestion", "pulmonary edema"},
)
_SEEN_AS_OPACITY = {"atelectasis", "scarring", "nodule", "mass", "pulmonary edema", "interstitial prominence"}


@dataclass(frozen=True)
class Mark:
    finding: str
    outcome: Outcome
    side: str | None = None
    """The reference's."""
    called: str | None = None
    """The finding that the reader named for it, which may be another word."""
    called_side: str | None = None
    reason: str = ""
    """Why it is not scored."""


def needs_side(finding: str) -> bool:
    """A tube, a node or a broken bone may lie in the midline."""
    term = VOCABULARY[finding]
    return bool(term.sides) and term.group in ("lungs", "pleura", "diaphragm")


def marks_for(calls: Calls, reference: Reference) -> list[Mark]:
    """Misses first, and the most urgent of each kind."""
    _check(calls)
    # A collection from a later release may name findings that this one cannot.
    stated = {each.finding: each for each in reference.present if each.finding in VOCABULARY}
    marks = [_of_stated(each, calls, stated) for each in stated.values()]
    answered = {mark.called for mark in marks}
    for name in VOCABULARY.keys() - stated.keys() - answered:
        absent = name in reference.absent
        near = [other for other in stated if other in _alike(name)]
        near += [other for other in stated if name == "opacity" and other in _SEEN_AS_OPACITY]
        if name not in calls:
            marks += [Mark(name, "ruled out")] if absent and not near else []
        elif absent and not near:
            marks.append(Mark(name, "false call", None, name, calls[name]))
        else:
            reason = f"The reference has {near[0]}." if near else "The reference does not settle it."
            marks.append(Mark(name, "not scored", None, name, calls[name], reason))
    order = get_args(Outcome)
    return sorted(marks, key=lambda m: (order.index(m.outcome), -VOCABULARY[m.finding].urgency, m.finding))


def _of_stated(wanted: Stated, calls: Calls, stated: Mapping[str, Stated]) -> Mark:
    name, side = wanted.finding, wanted.side
    words = _alike(name) | (_SEEN_AS_OPACITY & stated.keys() if name == "opacity" else set())
    # A reference that has both a nodule and a mass means two things.
    words -= {"nodule", "mass"} & stated.keys() if name != "opacity" else set()
    named = [name] if name in calls else sorted(words & calls.keys())
    rightly = [word for word in named if side is None or calls[word] in (None, side)]
    called = next(iter(rightly or named), None)
    called_side = calls[called] if called else None
    if wanted.hedged:
        return Mark(name, "not scored", side, called, called_side, "The reference only suspects it.")
    return Mark(name, "found" if rightly else "wrong side" if named else "missed", side, called, called_side)


def _alike(finding: str) -> set[str]:
    return next((words - {finding} for words in _ALIKE if finding in words), set())


def _check(calls: Calls) -> None:
    for name, side in calls.items():
        if name not in VOCABULARY:
            raise MedAssistError(f"{name[:60]!r} is not a finding.")
        if side is None and needs_side(name):
            raise MedAssistError(f"Give the side of the {name}.")
        if side is not None and side not in VOCABULARY[name].sides:
            raise MedAssistError(f"{side[:60]!r} is not a side of {name}.")
