"""The patient, the date and the views that a person gives to a PNG or a JPEG."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from medassist.errors import MedAssistError
from medassist.imaging.case import Header, Patient, Study
from medassist.imaging.identity import years_between
from medassist.reports.notation import parse_date, parse_time
from medassist.worklist.records import check_text

VIEW_POSITIONS = ("PA", "AP", "LATERAL")
_LONGEST_VALUE = 64
_EARLIEST = date(1900, 1, 2)


def is_picture(header: Header) -> bool:
    """Not from a DICOM file, whose own tags are never edited."""
    return not (header.sop_class_uid or header.sop_instance_uid or header.study.uid or header.modality)


def with_details(header: Header, source: Header) -> Header:
    """A picture's header, with the patient and the date of `source`. Any other stays as it is."""
    if not is_picture(header):
        return header
    return replace(
        header, patient=source.patient, study=Study(date=source.study.date, time=source.study.time)
    )


@dataclass(frozen=True)
class Details:
    """As typed: a name as `Family, Given`, dates as `YYYY-MM-DD`, the time as `HH:MM`. Empty is unknown."""

    name: str = ""
    patient_id: str = ""
    birth_date: str = ""
    sex: str = ""
    study_date: str = ""
    study_time: str = ""
    view_positions: tuple[str, ...] = ()
    """One for each view."""

    def __post_init__(self) -> None:
        for what, text in (("The name", self.name), ("The patient's ID", self.patient_id)):
            check_text(what, text, _LONGEST_VALUE)
            if "\\" in text or not " ".join(text.split()).isprintable():
                raise MedAssistError(f"{what} cannot hold a backslash or a control character.")
        if self.sex not in ("", "F", "M", "O"):
            raise MedAssistError("The sex is F, M or O.")
        if not set(self.view_positions) <= {"", *VIEW_POSITIONS}:
            raise MedAssistError(f"A view is one of: {', '.join(VIEW_POSITIONS)}.")
        born, imaged = _day("The birth date", self.birth_date), _day("The study date", self.study_date)
        if born and imaged and imaged < born:
            raise MedAssistError("The study date is before the birth date.")
        if self.study_time and not (imaged and parse_time(self.study_time)):
            raise MedAssistError("The study's time is written HH:MM, and needs its date.")

    @classmethod
    def of(cls, header: Header, view_positions: tuple[str, ...]) -> "Details":
        patient, study = header.patient, header.study
        born, imaged = (str(parse_date(day) or "") for day in (patient.birth_date, study.date))
        time = parse_time(study.time)
        when = time.isoformat("minutes") if time else ""
        return cls(
            patient.name.replace("^", ", "), patient.id, born, patient.sex, imaged, when, view_positions
        )

    @property
    def header(self) -> Header:
        born, imaged, time = (
            parse_date(self.birth_date),
            parse_date(self.study_date),
            parse_time(self.study_time),
        )
        patient = Patient(
            name="^".join(" ".join(part.split()) for part in self.name.split(",")).rstrip("^"),
            id=" ".join(self.patient_id.split()),
            birth_date=f"{born:%Y%m%d}" if born else "",
            sex=self.sex,
            age_years=years_between(born, imaged) if born and imaged else None,
        )
        return Header(
            patient, Study(date=f"{imaged:%Y%m%d}" if imaged else "", time=f"{time:%H%M}" if time else "")
        )


def _day(what: str, text: str) -> date | None:
    day = parse_date(text)
    # The browser's day may be ahead of the server's.
    if text and not (day and _EARLIEST <= day <= date.today() + timedelta(days=1)):
        raise MedAssistError(f"{what} must be a day between {_EARLIEST} and today, written YYYY-MM-DD.")
    return day
