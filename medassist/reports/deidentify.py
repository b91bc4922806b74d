"""A copy of a report for teaching."""

from dataclasses import replace
from datetime import UTC, datetime

from medassist.imaging.case import Header, Patient
from medassist.reports.identifiers import derived_id
from medassist.reports.report import Report, Signature

DEIDENTIFIED_WARNING = (
    "De-identified for teaching. Text burned into the pixels and text typed into the report remains, "
    "and may still identify the patient: check both before sharing."
)
# For the DICOM attributes that cannot be empty. The other formats leave the time out.
DUMMY_TIME = datetime(2000, 1, 1, 12, tzinfo=UTC)
# Greater ages are rare enough to identify someone.
OLDEST_AGE = 90


def without_identifiers(report: Report) -> Report:
    """Built from what may stay, so that a field added to the report or the header is dropped by default."""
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
        signature=report.signature and Signature("Anonymous", DUMMY_TIME),
        unconfirmed=report.unconfirmed,
        look_for=report.look_for,
    )


def _anonymous_header(header: Header) -> Header:
    patient = Patient(sex=header.patient.sex)
    if header.patient.age_years is not None:
        patient = replace(patient, age_years=min(int(header.patient.age_years), OLDEST_AGE))
    return Header(patient=patient, modality=header.modality, view_position=header.view_position)


def _teaching_id(original: str) -> str:
    return str(derived_id(original, "teaching"))
