"""What a report's own words say that the case has."""

import re
from collections import defaultdict
from collections.abc import Sequence

from medassist.analysis import Override
from medassist.findings.reader import Mention, asserted, read_report
from medassist.findings.vocabulary import FINDINGS, VOCABULARY
from medassist.reports.report import Sections

CRITICAL = ("pneumothorax", "free air", "mediastinal widening")
_TOLD = re.compile(
    r"\b(?:communicated|discussed|conveyed|relayed|(?:tele)?phoned|called)\s+(?:to|with)\b"
    r"|\b(?:was|were|been)\s+(?:notified|informed|told)\b",
    re.IGNORECASE,
)


def stated_findings(sections: Sections) -> tuple[str, ...]:
    """Those that the Findings or the Impression assert, hedged or not, in anatomical order."""
    stated = asserted(sections.findings) | asserted(sections.impression)
    return tuple(name for name in FINDINGS if name in stated)


def untold_findings(sections: Sections) -> tuple[str, ...]:
    """The critical findings, unless the report says that somebody was told."""
    if _TOLD.search(f"{sections.findings} {sections.impression}"):
        return ()
    return tuple(name for name in stated_findings(sections) if name in CRITICAL)


def verdicts(text: str) -> dict[str, Override]:
    """A denial counts only if it is whole: "no left effusion" leaves the right open."""
    claims: dict[str, list[Mention]] = defaultdict(list)
    denied = []
    for mention in read_report(text):
        if mention.polarity != "absent":
            claims[mention.finding].append(mention)
        elif mention.side in (None, "bilateral") and not (mention.zone or mention.severity):
            denied.append(mention.finding)
    return dict.fromkeys(denied, Override(False)) | {name: _summed_up(own) for name, own in claims.items()}


def _summed_up(mentions: Sequence[Mention]) -> Override:
    """What is only suspected adds nothing to what is sure, and qualifiers that differ are left out."""
    sure = [mention for mention in mentions if mention.polarity == "present"]
    qualifiers = {}
    for kind, allowed in VOCABULARY[mentions[0].finding].qualifiers.items():
        said = {getattr(mention, kind) for mention in sure or mentions}
        if kind == "side":
            said = {"bilateral"} if len(said - {None}) > 1 else said - {None}
        if len(said) == 1 and (value := said.pop()) in allowed:
            qualifiers[kind] = value
    return Override(True, hedged=not sure, **qualifiers)
