"""The findings choose the sentences of a draft, before any is worded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from medassist.analysis import Finding, Section
from medassist.findings.reader import Polarity
from medassist.findings.vocabulary import VOCABULARY, Group

_LUNG_VOLUMES = ("low lung volumes", "hyperinflation")
# What a statement of normality stands for. It denies none of these that is present.
COVERED = {
    "heart": ("cardiomegaly",),
    "mediastinum": tuple(name for name, term in VOCABULARY.items() if term.group == "mediastinum"),
    "lungs": tuple(
        name for name, term in VOCABULARY.items() if term.group == "lungs" and name not in _LUNG_VOLUMES
    ),
    "airspaces": ("consolidation",),
    "pleura": ("pleural effusion", "pneumothorax"),
    "bones": ("fracture",),
    "summary": (),
}
# No set of findings covers all that these statements deny.
_NEVER_ASSESSED = ("mediastinum", "bones")
# "No acute abnormality" denies every finding of this urgency or more.
_ACUTE = 0.8
# These name each finding that they deny.
NAMED_DENIALS = ("airspaces", "pleura")


@dataclass(frozen=True)
class Slot:
    """What one sentence has to say."""

    section: Section
    topic: str
    """A finding, or a key of `COVERED`."""
    polarity: Polarity
    findings: tuple[str, ...]
    side: str | None = None
    zone: str | None = None
    severity: str | None = None
    needs_confirmation: bool = False

    @property
    def key(self) -> str:
        return f"{self.section}:{self.topic}"

    @property
    def cues(self) -> tuple[str, ...]:
        """What the captioner is told."""
        denied = self.findings if self.topic in NAMED_DENIALS else ()
        return (self.section, self.topic, self.polarity, *(f"no {name}" for name in denied))


def plan_draft(findings: Sequence[Finding]) -> list[Slot]:
    by_name = {finding.name: finding for finding in findings}
    body = [slot for group in get_args(Group) for slot in _plan_group(group, by_name)]
    summed_up = [
        finding
        for finding in sorted(findings, key=lambda finding: -VOCABULARY[finding.name].urgency)
        if finding.present and (finding.overridden or not VOCABULARY[finding.name].incidental)
    ]
    impression = [replace(_assertion(finding), section="impression") for finding in summed_up]
    if all(VOCABULARY[finding.name].incidental for finding in summed_up):
        unseen = any(
            finding.status == "not assessed" and VOCABULARY[finding.name].urgency >= _ACUTE
            for finding in findings
        )
        impression.append(Slot("impression", "summary", "absent", (), needs_confirmation=unseen))
    return body + impression


def _plan_group(group: Group, findings: Mapping[str, Finding]) -> Iterator[Slot]:
    yield from (
        _assertion(findings[name])
        for name, term in VOCABULARY.items()
        if term.group == group and findings[name].present
    )
    covered = COVERED.get(group, ())
    absent = tuple(name for name in covered if not findings[name].present)
    if absent and (absent == covered or group in NAMED_DENIALS):
        yield _denial(group, absent, findings)
    if group == "lungs" and _may_deny_consolidation(findings):
        yield _denial("airspaces", COVERED["airspaces"], findings)


def _may_deny_consolidation(findings: Mapping[str, Finding]) -> bool:
    """Not beside airspace disease, nor beside an opacity that nobody has told apart from one."""
    consolidation = findings["consolidation"]
    unexplained = findings["opacity"].present and consolidation.status == "not assessed"
    return not (consolidation.present or findings["airspace disease"].present or unexplained)


def _assertion(finding: Finding) -> Slot:
    polarity: Polarity = "uncertain" if finding.status == "uncertain" else "present"
    return Slot(
        "findings", finding.name, polarity, (finding.name,), finding.side, finding.zone, finding.severity
    )


def _denial(topic: str, names: tuple[str, ...], findings: Mapping[str, Finding]) -> Slot:
    unseen = topic in _NEVER_ASSESSED or any(findings[name].status == "not assessed" for name in names)
    return Slot("findings", topic, "absent", names, needs_confirmation=unseen)
