"""Whether two images are of one patient, and of one study."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date
from hashlib import sha256
from typing import TypeVar

from medassist.imaging.case import Header, Patient, Study

Part = TypeVar("Part", Patient, Study)
Key = TypeVar("Key")


def study_key(header: Header) -> str:
    """The same whenever this patient's study arrives. Empty when the header does not name a study."""
    if not (which := _study_identifiers(header)):
        return ""
    return _digest(*_identifiers(header.patient)[:3], *which)


def examination_key(header: Header) -> str:
    """Of the study alone. Patients can share one: careless anonymisers give everybody one study UID."""
    which = _study_identifiers(header)
    return _digest(*which) if which else ""


def owner_of(named: Patient, patients: Mapping[Key, Patient], has_study_uid: bool) -> Key | None:
    """Whose an image is, among those who share its `examination_key`. None unless just one can be meant."""
    own, possible = _identifiers(named), []
    for key, patient in patients.items():
        theirs = _identifiers(patient)
        if theirs == own:
            return key
        # A date or an accession number is not unique, so without a UID the id or the name must agree.
        agree = any(mine and mine == other for mine, other in zip(own[:2], theirs[:2], strict=True))
        if (has_study_uid or agree) and not different_patients(named, patient):
            possible.append(key)
    return possible[0] if len(possible) == 1 else None


def different_patients(one: Patient, other: Patient) -> bool:
    """True when an identifier that both have differs."""
    pairs = zip(_identifiers(one), _identifiers(other), strict=True)
    return any(mine and theirs and mine != theirs for mine, theirs in pairs)


def identifiers_given(patient: Patient) -> int:
    return sum(map(bool, _identifiers(patient)))


def years_between(born: date, day: date) -> float:
    """Whole on each birthday, which a count of days over 365.25 is not."""
    months = 12 * (day.year - born.year) + day.month - born.month
    return (months + (day.day - born.day) / 31) / 12


def merged(kind: type[Part], parts: Sequence[Part]) -> Part:
    """Each field from the first view that has it."""
    values = {}
    for field in fields(kind):
        known = (value for part in parts if (value := getattr(part, field.name)) != field.default)
        values[field.name] = next(known, field.default)
    return kind(**values)  # type: ignore[arg-type]


def _identifiers(patient: Patient) -> tuple[str, ...]:
    spelling = next((group for group in patient.name.split("=") if group.strip("^ ")), "")
    name = " ".join(re.findall(r"[^\s^,]+", spelling)).casefold()
    return patient.id, name, patient.birth_date, patient.issuer.casefold(), patient.issuer_oid


def _study_identifiers(header: Header) -> tuple[str, ...]:
    study = header.study
    if study.uid:
        return (study.uid,)
    if any(_identifiers(header.patient)[:3]) and (study.accession or study.date):
        return study.accession, study.date, study.time, study.id
    return ()


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()
