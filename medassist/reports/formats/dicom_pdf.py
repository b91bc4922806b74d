"""The PDF export inside a DICOM Encapsulated PDF instance."""

from pydicom.uid import EncapsulatedPDFStorage

from medassist.reports import dicom_instance as dicom
from medassist.reports.document import REPORT_LOINC, TITLE, Document
from medassist.reports.formats import pdf

_SERIES_NUMBER = 9002


def write(document: Document) -> bytes:
    pages = pdf.write(document)
    instance = dicom.new_instance(document, EncapsulatedPDFStorage, "DOC", _SERIES_NUMBER)
    instance.ConversionType = "WSD"
    instance.AcquisitionDateTime = ""
    instance.BurnedInAnnotation = "NO" if document.identity_removed else "YES"
    instance.DocumentTitle = f"{TITLE} ({document.status})"
    instance.ConceptNameCodeSequence = dicom.code(*REPORT_LOINC, "LN")
    if images := dicom.source_images(document):
        instance.SourceInstanceSequence = list(map(dicom.instance_reference, images))
    instance.MIMETypeOfEncapsulatedDocument = "application/pdf"
    instance.EncapsulatedDocument = pages
    instance.EncapsulatedDocumentLength = len(pages)
    return dicom.encode(instance)
