"""The tags that the rest of the program needs."""

import re
from datetime import date, datetime

from pydicom import Dataset

from medassist.imaging.case import Header, Patient, Spacing, Study
from medassist.imaging.dicom.tags import for_first_frame, numbers, text, values
from medassist.imaging.identity import years_between

_YEARS = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1, "": 1}
_OLDEST_YEARS = 120
# What systems write for an unknown birth date is this day or an earlier one, or lies in the future.
_LAST_PLACEHOLDER = "19000101"
_MOST_ASPECT = 10
# From the most to the least particular to this study.
_REASONS = (
    "ReasonForTheRequestedProcedure",
    "ReasonForStudy",
    "ReasonForTheImagingServiceRequest",
    "ReasonForVisit",
    "AdmittingDiagnosesDescription",
)
_LONGEST_REASON = 1000


def header_of(dataset: Dataset) -> Header:
    return Header(
        patient=patient_of(dataset),
        study=study_of(dataset),
        series_uid=text(dataset, "SeriesInstanceUID"),
        sop_class_uid=text(dataset, "SOPClassUID"),
        sop_instance_uid=text(dataset, "SOPInstanceUID"),
        modality=text(dataset, "Modality").upper(),
        body_part=text(dataset, "BodyPartExamined").upper(),
        view_position=text(dataset, "ViewPosition").upper(),
        spacing=_spacing(dataset),
        pixel_aspect=_pixel_aspect(dataset),
        indication=_indication(dataset),
    )


def patient_of(dataset: Dataset) -> Patient:
    species = [text(code, "CodeMeaning") for code in values(dataset, "PatientSpeciesCodeSequence")]
    oids = [
        text(issuer, "UniversalEntityID")
        for issuer in values(dataset, "IssuerOfPatientIDQualifiersSequence")
        if text(issuer, "UniversalEntityIDType").upper() == "ISO"
    ]
    return Patient(
        name=text(dataset, "PatientName"),
        id=text(dataset, "PatientID"),
        birth_date=_birth_date(dataset),
        sex=text(dataset, "PatientSex").upper(),
        age_years=_age_years(dataset),
        species=text(dataset, "PatientSpeciesDescription") or next(iter(species), ""),
        issuer=text(dataset, "IssuerOfPatientID"),
        issuer_oid=next(iter(oids), ""),
    )


def study_of(dataset: Dataset) -> Study:
    return Study(
        uid=text(dataset, "StudyInstanceUID"),
        id=text(dataset, "StudyID"),
        date=_date(dataset, "StudyDate"),
        time=text(dataset, "StudyTime").replace(":", ""),
        accession=text(dataset, "AccessionNumber"),
        description=text(dataset, "StudyDescription"),
        referring_physician=text(dataset, "ReferringPhysicianName"),
        institution=text(dataset, "InstitutionName"),
    )


def header_warnings(dataset: Dataset) -> list[str]:
    warnings = []
    if not text(dataset, "SpecificCharacterSet") and not text(dataset, "PatientName").isascii():
        warnings.append("The file does not name its character set, so the patient's name may be misspelt.")
    if text(dataset, "PresentationIntentType") == "FOR PROCESSING":
        warnings.append("This is raw detector data (FOR PROCESSING), not an image meant for reading.")
    return warnings


def _indication(dataset: Dataset) -> str:
    sources = [dataset, *values(dataset, "RequestAttributesSequence")]
    reasons = (text(source, keyword) for keyword in _REASONS for source in sources)
    return next(filter(None, reasons), "").replace("\r\n", "\n").replace("\r", "\n")[:_LONGEST_REASON]


def _date(dataset: Dataset, keyword: str) -> str:
    """Empty unless it is a date. Older equipment writes `YYYY.MM.DD`."""
    parts = re.fullmatch(r"(\d{4})[-./]?(\d\d)[-./]?(\d\d)", text(dataset, keyword), re.ASCII)
    digits = "".join(parts.groups()) if parts else ""
    try:
        datetime.strptime(digits, "%Y%m%d")
    except ValueError:
        return ""
    return digits


def _birth_date(dataset: Dataset) -> str:
    born, imaged = _date(dataset, "PatientBirthDate"), _date(dataset, "StudyDate")
    if born <= _LAST_PLACEHOLDER or int(born[:4]) > datetime.now().year + 1:
        return ""
    return "" if imaged and int(imaged[:4]) - int(born[:4]) > _OLDEST_YEARS else born


def _age_years(dataset: Dataset) -> float | None:
    stated = re.fullmatch(r"(\d{1,3}) ?([DWMY]?)", text(dataset, "PatientAge").upper())
    # Anonymisers write 000Y, and a newborn's age is in days.
    if stated and (int(stated[1]) or stated[2] == "D"):
        years = int(stated[1]) * _YEARS[stated[2]]
        if years <= _OLDEST_YEARS:
            return years
    born, imaged = _birth_date(dataset), _date(dataset, "StudyDate")
    if born and imaged > born:
        return years_between(date.fromisoformat(born), date.fromisoformat(imaged))
    return None


def _spacing(dataset: Dataset) -> Spacing | None:
    stated = _pair(for_first_frame(dataset, "PixelMeasuresSequence"), "PixelSpacing")
    detector = _pair(dataset, "ImagerPixelSpacing") or _pair(dataset, "NominalScannedPixelSpacing")
    # Pixel Spacing that repeats the detector's was not corrected for magnification (PS3.3, 10.7.1.1).
    if stated and (stated != detector or text(dataset, "PixelSpacingCalibrationType")):
        return Spacing(*stated, at_detector=False)
    return Spacing(*detector, at_detector=True) if detector else None


def _pixel_aspect(dataset: Dataset) -> float:
    down, across = _pair(dataset, "PixelAspectRatio") or (1.0, 1.0)
    return down / across if 1 / _MOST_ASPECT <= down / across <= _MOST_ASPECT else 1.0


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    found = numbers(dataset, keyword)
    return (found[0], found[-1]) if 1 <= len(found) <= 2 and min(found) > 0 else None
