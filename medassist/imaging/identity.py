"""Whether two images are of one patient, and of one study."""

import re
from hashlib import sha256

from medassist.imaging.case import Header, Patient


def study_key(header: Header) -> str:
    """The same whenever this patient's study arrives. Empty when the header does not name a study."""
    patient, study = _identifiers(header.patient), header.study
    if not study.uid and not (any(patient) and (study.accession or study.date)):
        return ""
    which = (study.uid,) if study.uid else (study.accession, study.date, study.time, study.id)
    # The patient is part of it: careless anonymisers give everybody one study UID.
    return sha256("\0".join((*patient, *which)).encode(errors="replace")).hexdigest()


def different_patients(one: Patient, other: Patient) -> bool:
    """True when an identifier that both have differs."""
    pairs = zip(_identifiers(one), _identifiers(other), strict=True)
    return any(mine and theirs and mine != theirs for mine, theirs in pairs)


def _identifiers(patient: Patient) -> tuple[str, str, str]:
    spelling = next((group for group in patient.name.split("=") if group.strip("^ ")), "")
    return patient.id, " ".join(re.findall(r"[^\s^,]+", spelling)).casefold(), patient.birth_date
