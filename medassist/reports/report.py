"""A report: the clinician's text, whose study it describes, and who signed it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal
from uuid import uuid4

from medassist.imaging.case import Header

ReportStatus = Literal["draft", "signed", "amended"]


@dataclass(frozen=True)
class Sections:
    indication: str = ""
    comparison: str = ""
    technique: str = ""
    findings: str = ""
    impression: str = ""


@dataclass(frozen=True)
class Signature:
    signer: str
    time: datetime


@dataclass(frozen=True)
class Report:
    """One version of a report. An amendment is a new one, whose `amends` is the id of the last."""

    sections: Sections
    headers: tuple[Header, ...]
    """One for each view."""
    model_version: str
    findings: tuple[str, ...] = ()
    """The vocabulary's findings that it asserts."""
    id: str = field(default_factory=lambda: str(uuid4()))
    """A UUID, from which exports derive their identifiers."""
    case_id: str = field(default_factory=lambda: str(uuid4()))
    """A UUID that all versions share."""
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    version: int = 1
    amends: str | None = None
    signature: Signature | None = None
    unconfirmed: tuple[str, ...] = ()
    """In an exported draft, its lines about what the model did not assess."""
    look_for: tuple[str, ...] = ()
    """In an exported draft, the findings that the model could not rule out."""
    superseded_by: int | None = None
    """In an export of an earlier version, the latest one that is signed."""

    @property
    def status(self) -> ReportStatus:
        if self.signature is None:
            return "draft"
        return "amended" if self.amends else "signed"
