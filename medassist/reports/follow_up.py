"""The sentences with which a reader says how a finding of an earlier report has changed."""

from medassist.findings.vocabulary import VOCABULARY
from medassist.reports.report import Sections
from medassist.reports.verdicts import stated_findings, verdicts

_CHANGES = {"improved": "Improved", "worse": "Worsened", "unchanged": "Unchanged", "resolved": "Resolved"}
_OF_DEVICES = {"unchanged": "Unchanged", "removed": "Removal of the"}


def change_sentences(earlier: Sections) -> dict[str, dict[str, str]]:
    """By finding, then by change. They keep the side and the hedge, but not the size, which may differ."""
    said = verdicts(f"{earlier.findings}\n\n{earlier.impression}")
    sentences = {}
    for name in stated_findings(earlier):
        verdict = said.get(name)
        side, hedged = (verdict.side, verdict.hedged) if verdict else (None, False)
        openings = _OF_DEVICES if VOCABULARY[name].group == "devices" else _CHANGES
        sentences[name] = {
            change: _sentence(
                opening, hedged and change not in ("resolved", "removed") and "possible", side, name
            )
            for change, opening in openings.items()
        }
    return sentences


def _sentence(*words: str | bool | None) -> str:
    return " ".join(str(word) for word in words if word) + "."
