"""What is asked of an archive, over either protocol."""

from collections.abc import Callable, Generator
from dataclasses import astuple, dataclass
from datetime import date
from typing import Protocol

from pydicom import Dataset

from medassist.imaging.case import Patient, Study
from medassist.imaging.dicom.header import patient_of, study_of
from medassist.imaging.dicom.tags import numbers, values
from medassist.pacs.errors import PacsError

STUDY_FIELDS = (
    "StudyInstanceUID",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "StudyDescription",
    "AccessionNumber",
    "ModalitiesInStudy",
    "NumberOfStudyRelatedInstances",
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
)
NOT_IMAGE_MODALITIES = {"SR", "DOC", "PR", "KO", "SEG", "REG", "AU", "ECG", "RTSTRUCT", "RTPLAN", "RTDOSE"}
_LONGEST_VALUE = 64


@dataclass(frozen=True)
class FoundStudy:
    patient: Patient
    study: Study
    modalities: tuple[str, ...]
    instances: int | None

    @classmethod
    def of(cls, reply: Dataset) -> "FoundStudy":
        count = numbers(reply, "NumberOfStudyRelatedInstances")
        modalities = tuple(map(str, values(reply, "ModalitiesInStudy")))
        return cls(patient_of(reply), study_of(reply), modalities, int(count[0]) if count else None)


@dataclass(frozen=True)
class Found:
    studies: tuple[FoundStudy, ...]
    note: str = ""
    """Says so when there may be more."""


@dataclass(frozen=True)
class StudyQuery:
    patient_name: str = ""
    """Parts of the name, in any order."""
    patient_id: str = ""
    accession: str = ""
    date_from: str = ""
    date_to: str = ""
    modality: str = ""

    def __post_init__(self) -> None:
        for value in astuple(self):
            if len(value) > _LONGEST_VALUE or "\\" in value or not value.strip().isprintable():
                raise PacsError(f"A search term has at most {_LONGEST_VALUE} characters, and no backslash.")
        first, last = _dicom_date(self.date_from), _dicom_date(self.date_to)
        if last and first > last:
            raise PacsError("The search's first date is after its last.")

    @property
    def keys(self) -> dict[str, str]:
        """The matching keys that are not empty."""
        dates = f"{_dicom_date(self.date_from)}-{_dicom_date(self.date_to)}"
        keys = {
            "PatientName": f"*{max(self._name_parts, key=len)}*" if self._name_parts else "",
            "PatientID": self.patient_id.strip(),
            "AccessionNumber": self.accession.strip(),
            "StudyDate": dates if dates != "-" else "",
            "ModalitiesInStudy": self.modality.strip().upper(),
        }
        return {keyword: value for keyword, value in keys.items() if value}

    def matches(self, found: FoundStudy) -> bool:
        """Archives ignore keys that they do not support, and take `*` and `?` in an id for wildcards."""
        return (
            all(part.casefold() in found.patient.name.casefold() for part in self._name_parts)
            and self.patient_id.strip().casefold() in ("", found.patient.id.casefold())
            and self.accession.strip().casefold() in ("", found.study.accession.casefold())
        )

    @property
    def _name_parts(self) -> list[str]:
        return self.patient_name.translate(str.maketrans("^,*?", "    ")).split()


@dataclass(frozen=True)
class Instance:
    study_uid: str
    series_uid: str
    uid: str


class Archive(Protocol):
    def echo(self) -> None: ...

    def find(self, keys: dict[str, str]) -> Generator[Dataset, None, None]:
        """The studies that match, with the STUDY_FIELDS."""

    def images(self, study_uid: str) -> Generator[Instance, None, None]: ...

    def retrieve(self, images: list[Instance], keep: Callable[[str, bytes], None]) -> None:
        """Calls `keep` with the UID and the file of each instance that arrives."""

    def store(self, dataset: Dataset) -> bool:
        """Whether the reply names this instance as stored."""

    def holds(self, instance: Instance) -> bool: ...


def _dicom_date(text: str) -> str:
    try:
        return date.fromisoformat(text.strip()).isoformat().replace("-", "") if text.strip() else ""
    except ValueError:
        raise PacsError("A date is written YYYY-MM-DD.") from None
