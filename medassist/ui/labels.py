"""A header's values, in the words that the page shows."""

from medassist.analysis import Projection
from medassist.imaging.case import Header, Patient
from medassist.reports.notation import display_name, parse_date, parse_time

_FRONTAL = ("PA", "AP", "LLD", "RLD")
_LATERAL = ("LL", "RL", "LAT", "LATERAL")


def joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def day(value: str) -> str:
    date = parse_date(value)
    return date.isoformat() if date else value


def age_and_sex(patient: Patient) -> str:
    years = patient.age_years
    age = "" if years is None else f"{int(years)} y" if years >= 2 else f"{int(years * 12)} mo"
    return joined(age, patient.sex)


def patient_details(header: Header) -> str:
    patient, study = header.patient, header.study
    return joined(
        patient.id and f"ID {patient.id}{patient.issuer and f' ({patient.issuer})'}",
        age_and_sex(patient),
        patient.birth_date and f"born {day(patient.birth_date)}",
        study.date and f"study {day(study.date)}",
        study.accession and f"accession {study.accession}",
    )


def corners(header: Header, source: str) -> dict[str, list[str]]:
    patient, study = header.patient, header.study
    time = parse_time(study.time)
    when = " ".join(filter(None, (day(study.date), time.isoformat("minutes") if time else "")))
    return {
        "patient": [display_name(patient.name) or source, patient.id, age_and_sex(patient)],
        "study": [when, study.description],
    }


def projection_of(header: Header) -> Projection | None:
    position = header.view_position.upper()
    return "frontal" if position in _FRONTAL else "lateral" if position in _LATERAL else None
