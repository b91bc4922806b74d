"""Reads each export back with a parser that is not ours."""

import base64
import io
import json
import zipfile

import docx
import hl7
import numpy as np
import PIL.Image
import pydicom
import pypdf
from fhir.resources.R4B.bundle import Bundle


def pdf_pages(data):
    return [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data), strict=True).pages]


def read_dicom(data):
    return pydicom.dcmread(io.BytesIO(data))


def read_docx(data):
    return docx.Document(io.BytesIO(data))


def pictures_in(format, data):
    """The grey levels of each picture in a format that has pages."""
    if format == "docx":
        package = zipfile.ZipFile(io.BytesIO(data))
        files = [package.read(name) for name in package.namelist() if name.startswith("word/media/")]
    else:
        reader = pypdf.PdfReader(
            io.BytesIO(data if format == "pdf" else read_dicom(data).EncapsulatedDocument)
        )
        files = [image.data for page in reader.pages for image in page.images]
    return [np.asarray(PIL.Image.open(io.BytesIO(file)).convert("L")) for file in files]


def fhir_resources(data, kind):
    resources = (entry.resource for entry in Bundle.model_validate_json(data).entry)
    return [resource for resource in resources if resource.get_resource_type() == kind]


def hl7_texts(data):
    message = hl7.parse(data.decode())
    return [message.unescape(str(segment[5]), {".br": "\n"}) for segment in message.segments("OBX")]


def everything_in(format, data):
    """All that a recipient could read, metadata included, with white space made single."""
    if format == "pdf":
        reader = pypdf.PdfReader(io.BytesIO(data))
        parts = [*pdf_pages(data), str(reader.metadata), reader.xmp_metadata.stream.get_data().decode()]
    elif format == "docx":
        package = zipfile.ZipFile(io.BytesIO(data))
        parts = [package.read(name).decode() for name in package.namelist() if name.endswith(".xml")]
        parts += [paragraph.text for paragraph in read_docx(data).paragraphs]
    elif format.startswith("dicom"):
        instance = read_dicom(data)
        parts = [str(element.value) for element in instance.iterall() if element.VR not in ("SQ", "OB")]
        if format == "dicom-pdf":
            pages = instance.EncapsulatedDocument[: instance.EncapsulatedDocumentLength]
            parts.append(everything_in("pdf", pages))
    elif format == "fhir":
        form = json.loads(data)["entry"][0]["resource"]["presentedForm"][0]["data"]
        parts = [data.decode().replace(form, ""), base64.b64decode(form).decode()]
    elif format == "json":
        parts = [data.decode(), *json.loads(data)["sections"].values()]
    elif format == "hl7":
        parts = [data.decode(), *hl7_texts(data)]
    else:
        parts = [data.decode()]
    return " ".join(" ".join(parts).split())
