"""DICOM Basic Text SR, after TID 2000, Basic Diagnostic Imaging Report."""

from pydicom import Dataset
from pydicom.uid import BasicTextSRStorage

from medassist.reports import dicom_instance as dicom
from medassist.reports.dicom_instance import code, item
from medassist.reports.document import NOTES_LOINC, REPORT_LOINC, Document

_SERIES_NUMBER = 9001
# What a section's text is, from CID 7002.
_ELEMENTS = {
    "indication": ("11329-0", "History", "LN"),
    "comparison": ("121065", "Procedure Description", "DCM"),
    "technique": ("121065", "Procedure Description", "DCM"),
    "findings": ("121071", "Finding", "DCM"),
    "impression": ("121073", "Impression", "DCM"),
}


def write(document: Document) -> bytes:
    signed = document.report.signature is not None
    report = dicom.new_instance(document, BasicTextSRStorage, "SR", _SERIES_NUMBER)
    report.ReferencedPerformedProcedureStepSequence = []
    report.PerformedProcedureCodeSequence = []
    report.CompletionFlag = "COMPLETE" if signed else "PARTIAL"
    report.PreliminaryFlag = "FINAL" if signed else "PRELIMINARY"
    if signed:
        report.VerifyingObserverSequence = [_verifying_observer(document)]
    if images := dicom.source_images(document):
        report.CurrentRequestedProcedureEvidenceSequence = dicom.by_study_and_series(images)
    report.ValueType = "CONTAINER"
    report.ConceptNameCodeSequence = code(*REPORT_LOINC, "LN")
    report.ContinuityOfContent = "SEPARATE"
    report.ContentTemplateSequence = [item(MappingResource="DCMR", TemplateIdentifier="2000")]
    report.ContentSequence = _content(document, images)
    return dicom.encode(report)


def _verifying_observer(document: Document) -> Dataset:
    return item(
        VerifyingObserverName=dicom.cut(dicom.person_name(document.signer)) or "Unknown",
        VerifyingObserverIdentificationCodeSequence=[],
        VerifyingOrganization=dicom.cut(document.institution) or "Unknown",
        VerificationDateTime=f"{document.time:%Y%m%d%H%M%S%z}",
    )


def _content(document: Document, images: list[dicom.Reference]) -> list[Dataset]:
    content = [
        item(
            RelationshipType="HAS CONCEPT MOD",
            ValueType="CODE",
            ConceptNameCodeSequence=code("121049", "Language of Content Item and Descendants", "DCM"),
            ConceptCodeSequence=code("en", "English", "RFC5646"),
        )
    ]
    for section in document.sections:
        content.append(_heading(section.loinc, [_text(_ELEMENTS[section.name], section.text)]))
    if images:
        content.append(_heading(("55113-5", "Key Images"), list(map(_image, images))))
    notes = [f"{document.status}. {document.signed}", *document.notices]
    comments = [_text(("121106", "Comment", "DCM"), note) for note in notes]
    return [*content, _heading(NOTES_LOINC, comments)]


def _heading(loinc: tuple[str, str], children: list[Dataset]) -> Dataset:
    return item(
        RelationshipType="CONTAINS",
        ValueType="CONTAINER",
        ConceptNameCodeSequence=code(*loinc, "LN"),
        ContinuityOfContent="SEPARATE",
        ContentSequence=children,
    )


def _text(concept: tuple[str, str, str], text: str) -> Dataset:
    return item(
        RelationshipType="CONTAINS",
        ValueType="TEXT",
        ConceptNameCodeSequence=code(*concept),
        # The only control characters that an SR's text may hold are CR LF.
        TextValue=text.replace("\t", " ").replace("\n", "\r\n"),
    )


def _image(reference: dicom.Reference) -> Dataset:
    return item(
        RelationshipType="CONTAINS",
        ValueType="IMAGE",
        ReferencedSOPSequence=[dicom.instance_reference(reference)],
    )
