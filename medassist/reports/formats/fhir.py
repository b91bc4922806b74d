"""A FHIR R4 DiagnosticReport, in a collection bundle with the resources that it refers to."""

import json
from base64 import b64encode
from html import escape
from itertools import groupby
from typing import Any

from medassist.reports.document import REPORT_LOINC, SEXES, TITLE, Document, Section
from medassist.reports.formats import txt
from medassist.reports.identifiers import content_key, derived_id, is_uid, referable_images
from medassist.reports.notation import parse_date, parse_name
from medassist.reports.text import one_line

Json = dict[str, Any]

_STATUS = {"draft": "preliminary", "preliminary": "preliminary", "signed": "final", "amended": "amended"}
_URI = "urn:ietf:rfc:3986"
_LOINC = "http://loinc.org"
_DICOM = "http://dicom.nema.org/resources/ontology/DCM"
_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
_REPRESENTATION = "http://hl7.org/fhir/StructureDefinition/iso21090-EN-representation"
_REPRESENTATIONS = {"alphabetic": "ABC", "ideographic": "IDE", "phonetic": "SYL"}


def write(document: Document) -> bytes:
    patient = _patient(document)
    observations = [_observation(document, section, patient) for section in document.sections]
    studies = [_study(document, patient)] if is_uid(document.study.uid) else []
    names = () if document.deidentified else dict.fromkeys((document.signer, document.trainee))
    signers = [_signer(document, name) for name in names if name]
    report = _report(document) | {
        "subject": _reference(patient),
        "resultsInterpreter": list(map(_reference, signers)),
        "result": list(map(_reference, observations)),
        "imagingStudy": list(map(_reference, studies)),
    }
    bundle = {
        "resourceType": "Bundle",
        "id": str(derived_id(content_key(document.report), "Bundle")),
        "type": "collection",
        "timestamp": _issued(document),
        "entry": [
            {"fullUrl": _url(resource), "resource": resource}
            for resource in (report, patient, *studies, *signers, *observations)
        ],
    }
    return (json.dumps(_without_empty(bundle), ensure_ascii=False, indent=2) + "\n").encode()


def _report(document: Document) -> Json:
    """Every version has the same id, so that an amendment replaces the report in the receiver."""
    report = document.report
    return _resource(document, "DiagnosticReport") | {
        "text": {"status": "generated", "div": _narrative(document)},
        "identifier": [{"system": _URI, "value": f"urn:uuid:{derived_id(report.case_id, 'report')}"}],
        "status": _STATUS[report.status],
        "category": [{"coding": [{"system": f"{_TERMINOLOGY}/v2-0074", "code": "RAD"}]}],
        "code": {"coding": [{"system": _LOINC, "code": REPORT_LOINC[0]}], "text": TITLE},
        "effectiveDateTime": _date(document.study.date),
        "issued": _issued(document),
        "performer": [{"display": document.institution}],
        "conclusion": {section.name: section.text for section in document.sections}.get("impression"),
        "presentedForm": [
            {
                "contentType": "text/plain; charset=utf-8",
                "data": b64encode(txt.write(document)).decode(),
                "title": TITLE,
            }
        ],
    }


def _narrative(document: Document) -> str:
    blocks = [("h1", f"{TITLE} ({document.status})")]
    for section in document.sections:
        blocks += [("h2", section.title), ("p", section.text)]
    blocks += [("p", note) for note in (document.signed, *document.notices)]
    html = "".join(f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in blocks)
    return '<div xmlns="http://www.w3.org/1999/xhtml">' + html.replace("\n", "<br/>") + "</div>"


def _patient(document: Document) -> Json:
    patient = document.patient
    identifier = {
        "system": is_uid(patient.issuer_oid) and f"urn:oid:{patient.issuer_oid}",
        "value": one_line(patient.id),
        "assigner": {"display": one_line(patient.issuer)},
    }
    return _resource(document, "Patient") | {
        "identifier": [identifier] if identifier["value"] else [],
        "name": [
            {
                "extension": [{"url": _REPRESENTATION, "valueCode": _REPRESENTATIONS[name.representation]}],
                "text": str(name),
                "family": name.family,
                "given": [name.given, name.middle],
                "prefix": [name.prefix],
                "suffix": [name.suffix],
            }
            for name in parse_name(patient.name)
        ],
        "gender": SEXES.get(patient.sex.upper(), "unknown"),
        "birthDate": _date(patient.birth_date),
    }


def _signer(document: Document, name: str) -> Json:
    return _resource(document, "Practitioner", name) | {"name": [{"text": name}]}


def _observation(document: Document, section: Section, patient: Json) -> Json:
    return _resource(document, "Observation", section.name) | {
        "status": _STATUS[document.report.status],
        "code": {"coding": [{"system": _LOINC, "code": section.loinc[0]}], "text": section.title},
        "subject": _reference(patient),
        "valueString": section.text,
    }


def _study(document: Document, patient: Json) -> Json:
    study = document.study
    identifiers: list[Json] = [{"system": "urn:dicom:uid", "value": f"urn:oid:{study.uid}"}]
    if accession := one_line(study.accession):
        kind = {"coding": [{"system": f"{_TERMINOLOGY}/v2-0203", "code": "ACSN"}]}
        identifiers.append({"type": kind, "value": accession})
    return _resource(document, "ImagingStudy") | {
        "identifier": identifiers,
        "status": "available",
        "subject": _reference(patient),
        "started": _date(study.date),
        "referrer": {"display": next(map(str, parse_name(study.referring_physician)), "")},
        "description": one_line(study.description),
        "series": _series(document),
    }


def _series(document: Document) -> list[Json]:
    series = []
    images = sorted(referable_images(document.report), key=lambda header: header.series_uid)
    for uid, group in groupby(images, lambda header: header.series_uid):
        headers = list(group)
        modality = headers[0].modality
        instances = [
            {
                "uid": header.sop_instance_uid,
                "sopClass": {"system": _URI, "code": f"urn:oid:{header.sop_class_uid}"},
            }
            for header in headers
        ]
        coding = {"system": _DICOM, "code": modality if modality.isalnum() else "OT"}
        series.append({"uid": uid, "modality": coding, "instance": instances})
    return series


def _resource(document: Document, kind: str, *key: str) -> Json:
    return {"resourceType": kind, "id": str(derived_id(document.report.case_id, kind, *key))}


def _url(resource: Json) -> str:
    return f"urn:uuid:{resource['id']}"


def _reference(resource: Json) -> Json:
    return {"reference": _url(resource)}


def _issued(document: Document) -> str:
    return "" if document.deidentified else document.time.isoformat()


def _date(value: str) -> str:
    return str(parse_date(value) or "")


def _without_empty(value: Any) -> Any:
    """FHIR allows no null, and no empty string, list or object."""
    if isinstance(value, dict):
        return {key: kept for key, child in value.items() if (kept := _without_empty(child))}
    if isinstance(value, list):
        return [kept for child in value if (kept := _without_empty(child))]
    return value
