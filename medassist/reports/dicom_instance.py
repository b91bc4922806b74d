"""What the two DICOM exports share: the patient, the study, the series and the references."""

import io
from collections.abc import Iterable
from itertools import groupby

from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian

from medassist import __version__
from medassist.reports.character_sets import choose_character_set
from medassist.reports.document import SEXES, TITLE, Document
from medassist.reports.identifiers import content_key, derived_uid, is_uid, referable_images
from medassist.reports.notation import parse_date, parse_time
from medassist.reports.text import one_line

_SHORT_STRING = 16
_LONG_STRING = 64

Reference = tuple[str, str, str, str]
"""The UIDs of a study, a series, a SOP class and an instance."""


def new_instance(document: Document, sop_class: str, modality: str, series_number: int) -> Dataset:
    report = document.report
    instance = Dataset()
    instance.SOPClassUID = sop_class
    instance.SOPInstanceUID = derived_uid(content_key(report), sop_class)
    instance.SeriesInstanceUID = _series_uid(document, sop_class)
    instance.Modality = modality
    instance.SeriesNumber = series_number
    instance.SeriesDescription = TITLE
    instance.InstanceNumber = report.version
    instance.ContentDate = f"{document.time:%Y%m%d}"
    instance.ContentTime = f"{document.time:%H%M%S}"
    instance.VerificationFlag = "VERIFIED" if report.signature else "UNVERIFIED"
    instance.Manufacturer = "MedAssist"
    instance.ManufacturerModelName = "MedAssist, not a medical device"
    instance.SoftwareVersions = [__version__, cut(f"model {report.model_version}")]
    if document.institution:
        instance.InstitutionName = cut(document.institution)
    if report.amends:
        predecessor = derived_uid(report.amends, sop_class)
        instance.PredecessorDocumentsSequence = by_study_and_series(
            [(_study_uid(document), instance.SeriesInstanceUID, sop_class, predecessor)]
        )
    _add_patient(instance, document)
    _add_study(instance, document)
    return instance


def encode(instance: Dataset) -> bytes:
    choose_character_set(instance)
    instance.file_meta = FileMetaDataset()
    instance.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    output = io.BytesIO()
    instance.save_as(output, enforce_file_format=True)
    return output.getvalue()


def item(**attributes: object) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def code(value: str, meaning: str, scheme: str) -> list[Dataset]:
    return [item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def source_images(document: Document) -> list[Reference]:
    return [
        (header.study.uid, header.series_uid, header.sop_class_uid, header.sop_instance_uid)
        for header in referable_images(document.report)
    ]


def instance_reference(reference: Reference) -> Dataset:
    return item(ReferencedSOPClassUID=reference[2], ReferencedSOPInstanceUID=reference[3])


def by_study_and_series(references: Iterable[Reference]) -> list[Dataset]:
    return [
        item(
            StudyInstanceUID=study,
            ReferencedSeriesSequence=[
                item(SeriesInstanceUID=series, ReferencedSOPSequence=list(map(instance_reference, in_series)))
                for series, in_series in groupby(in_study, lambda reference: reference[1])
            ],
        )
        for study, in_study in groupby(sorted(references), lambda reference: reference[0])
    ]


def cut(text: str, length: int = _LONG_STRING) -> str:
    """The standard counts characters, but some readers count bytes. What does not identify fits both."""
    return _single_value(text).encode()[:length].decode(errors="ignore").rstrip()


def person_name(value: str) -> str:
    """At most three spellings of five parts each."""
    groups = (group.split("^", 4) for group in _single_value(value).split("=")[:3])
    return "=".join("^".join(part.replace("^", " ") for part in group)[:_LONG_STRING] for group in groups)


def _single_value(text: str) -> str:
    # A backslash would split the value in two.
    return one_line(text).replace("\\", "/")


def _add_patient(instance: Dataset, document: Document) -> None:
    patient = document.patient
    instance.PatientName = person_name(patient.name)
    instance.PatientID = _single_value(patient.id)[:_LONG_STRING]
    if issuer := _single_value(patient.issuer)[:_LONG_STRING]:
        instance.IssuerOfPatientID = issuer
    if is_uid(patient.issuer_oid):
        qualifiers = item(UniversalEntityID=patient.issuer_oid, UniversalEntityIDType="ISO")
        instance.IssuerOfPatientIDQualifiersSequence = [qualifiers]
    instance.PatientBirthDate = _date(patient.birth_date)
    instance.PatientSex = patient.sex.upper() if patient.sex.upper() in SEXES else ""
    if patient.age_years is not None and 1 <= patient.age_years < 1000:
        instance.PatientAge = f"{int(patient.age_years):03}Y"
    if document.deidentified:
        instance.PatientIdentityRemoved = "YES" if document.identity_removed else "NO"
    if document.identity_removed:
        instance.DeidentificationMethod = [
            "Identifiers dropped; text searched for them and for dates",
            "Key images checked by a person, or left out",
        ]


def _add_study(instance: Dataset, document: Document) -> None:
    study = document.study
    time = parse_time(study.time)
    accession = _single_value(study.accession)
    instance.StudyInstanceUID = _study_uid(document)
    instance.StudyID = cut(study.id, _SHORT_STRING)
    instance.StudyDate = _date(study.date)
    instance.StudyTime = f"{time:%H%M%S}" if time else ""
    # The beginning of an overlong accession number could be another order's.
    instance.AccessionNumber = accession if len(accession) <= _SHORT_STRING else ""
    instance.ReferringPhysicianName = cut(person_name(study.referring_physician))
    if study.description:
        instance.StudyDescription = cut(study.description)


def _study_uid(document: Document) -> str:
    """The source's, or else a new one that all versions of the report share."""
    uid = document.study.uid
    return uid if is_uid(uid) else derived_uid(document.report.case_id, "study")


def _series_uid(document: Document, sop_class: str) -> str:
    return derived_uid(document.report.case_id, "series", sop_class)


def _date(value: str) -> str:
    date = parse_date(value)
    return f"{date:%Y%m%d}" if date else ""
