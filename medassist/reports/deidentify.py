"""A copy of a report for teaching."""

import re
from dataclasses import astuple, replace
from datetime import UTC, datetime

from medassist.imaging.case import Header, Patient
from medassist.reports.identifiers import derived_id
from medassist.reports.notation import parse_name
from medassist.reports.report import Preliminary, Report, Signature

DEIDENTIFIED_WARNING = (
    "De-identified for teaching. A key image is included only if a person has checked it for names. "
    "Text typed into the report remains, and may still identify the patient: check it before sharing."
)
# For the DICOM attributes that cannot be empty. The other formats leave the time out.
DUMMY_TIME = datetime(2000, 1, 1, 12, tzinfo=UTC)
# Greater ages are rare enough to identify someone.
OLDEST_AGE = 90
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th)?"
_DATE = re.compile(
    r"\b((19|20)\d\d[-./]?[01]\d[-./]?[0-3]\d|\d\d?[-./]\d\d?[-./](19|20)?\d\d"
    rf"|({_DAY}[- ](of )?{_MONTH}|{_MONTH} {_DAY}),?[- ](19|20)\d\d)\b",
    re.IGNORECASE,
)


def without_identifiers(report: Report) -> Report:
    """Built from what may stay, so that a field added to the report or the header is dropped by default."""
    anonymous, preliminary = Signature("Anonymous", DUMMY_TIME), report.preliminary
    return Report(
        sections=report.sections,
        headers=tuple(map(_anonymous_header, report.headers)),
        model_version=report.model_version,
        findings=report.findings,
        id=_teaching_id(report.id),
        case_id=_teaching_id(report.case_id),
        created=DUMMY_TIME,
        version=report.version,
        amends=report.amends and _teaching_id(report.amends),
        signature=report.signature and anonymous,
        unconfirmed=report.unconfirmed,
        look_for=report.look_for,
        superseded_by=report.superseded_by,
        preliminary=preliminary
        and Preliminary(anonymous, preliminary.sections, tuple(map(_anonymous_header, preliminary.headers))),
    )


def identifiers_in_text(report: Report) -> list[str]:
    """The dates in the report's text, and the names and numbers that its headers and its signature give."""
    text = " ".join(astuple(report.sections))
    signatures = (report.signature, report.preliminary.signature if report.preliminary else None)
    known = [signature.signer for signature in signatures if signature]
    for header in report.headers:
        patient, study = header.patient, header.study
        known += [patient.id, study.accession, study.institution]
        known += [name.family for name in parse_name(study.referring_physician)]
        known += [word for name in parse_name(patient.name) for word in f"{name.family} {name.given}".split()]
    # Only Latin letters and digits bound a word: other scripts inflect names, or write no spaces.
    words = (
        re.search(rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])", text, re.IGNORECASE)
        for value in known
        if len(value) > 1
    )
    return list(dict.fromkeys(match[0] for match in (*words, *_DATE.finditer(text)) if match))


def _anonymous_header(header: Header) -> Header:
    patient = Patient(sex=header.patient.sex)
    if header.patient.age_years is not None:
        patient = replace(patient, age_years=min(int(header.patient.age_years), OLDEST_AGE))
    return Header(patient=patient, modality=header.modality, view_position=header.view_position)


def _teaching_id(original: str) -> str:
    return str(derived_id(original, "teaching"))
