"""An HL7 v2.5.1 ORU^R01 message."""

from medassist.imaging.case import Patient
from medassist.reports.document import NOTES_LOINC, REPORT_LOINC, SEXES, Document
from medassist.reports.identifiers import content_key, derived_id, is_uid
from medassist.reports.notation import parse_date, parse_name, parse_time
from medassist.reports.text import one_line

_STATUS = {"draft": "P", "preliminary": "P", "signed": "F", "amended": "C"}
_REPRESENTATIONS = {"alphabetic": "A", "ideographic": "I", "phonetic": "P"}
_ESCAPES = str.maketrans(
    {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "&": "\\T\\", "\n": "\\.br\\", "\t": "\\X09\\"}
)
_NULL = '""'


def write(document: Document) -> bytes:
    segments = [_header(document), _patient(document), _request(document), *_observations(document)]
    return "".join(f"{segment}\r" for segment in segments).encode()


def _header(document: Document) -> str:
    fields = {
        2: "^~\\&",
        3: "MEDASSIST",
        4: _field(document.institution),
        7: _report_time(document),
        9: "ORU^R01^ORU_R01",
        10: derived_id(content_key(document.report), "hl7").hex[:20],
        11: "P",
        12: "2.5.1",
        18: "UNICODE UTF-8",
    }
    # The separator after the segment's name counts as MSH-1.
    return _segment("MSH", {number - 1: value for number, value in fields.items()})


def _patient(document: Document) -> str:
    patient = document.patient
    born = parse_date(patient.birth_date)
    names = [
        _field(
            *(name.family, name.given, name.middle, name.suffix, name.prefix, "", ""),
            _REPRESENTATIONS[name.representation],
        )
        for name in parse_name(patient.name)
    ]
    # The id and the name are required. The stand-ins are our own number and the name type "unspecified".
    fields = {
        1: "1",
        3: _patient_id(patient) or _field(_order_number(document)[:15], "", "", "MEDASSIST"),
        5: "~".join(names) or "^^^^^^U",
        7: f"{born:%Y%m%d}" if born else "",
        8: patient.sex.upper() if patient.sex.upper() in SEXES else "U",
    }
    return _segment("PID", fields)


def _patient_id(patient: Patient) -> str:
    authority = _field(patient.issuer) + (f"&{patient.issuer_oid}&ISO" if is_uid(patient.issuer_oid) else "")
    return _field(patient.id) and f"{_field(patient.id)}^^^{authority}".rstrip("^")


def _request(document: Document) -> str:
    study = document.study
    date, time = parse_date(study.date), parse_time(study.time)
    referrer = next(iter(parse_name(study.referring_physician)), None)
    fields = {
        1: "1",
        3: _field(study.accession) or _field(_order_number(document)[:12], "MEDASSIST"),
        4: _field(*REPORT_LOINC, "LN", "", study.description),
        7: f"{date:%Y%m%d}" + (f"{time:%H%M%S}" if time else "") if date else "",
        16: _field("", referrer.family, referrer.given, referrer.middle, referrer.suffix, referrer.prefix)
        if referrer
        else "",
        18: _field(study.accession),
        22: "" if document.deidentified else _report_time(document),
        24: "RAD",
        25: _STATUS[document.report.status],
        32: f"&{_field(document.signer)}" if document.signer and not document.deidentified else "",
        33: f"&{_field(document.trainee)}" if document.trainee and not document.deidentified else "",
    }
    return _segment("OBR", fields)


def _observations(document: Document) -> list[str]:
    values = [
        {2: "FT", 3: _field(*section.loinc, "LN"), 5: _escaped(section.text)} for section in document.sections
    ]
    values += [
        {2: "FT", 3: _field(*NOTES_LOINC, "LN"), 4: str(part), 5: _escaped(note)}
        for part, note in enumerate((document.signed, *document.notices), 1)
    ]
    if is_uid(document.study.uid):
        values.append({2: "ST", 3: "113014^DICOM Study^DCM", 5: document.study.uid})
    status = _STATUS[document.report.status]
    return [_segment("OBX", {1: str(number), 11: status} | value) for number, value in enumerate(values, 1)]


def _order_number(document: Document) -> str:
    return derived_id(document.report.case_id, "order").hex


def _report_time(document: Document) -> str:
    return f"{document.time:%Y%m%d%H%M%S%z}"


def _segment(name: str, fields: dict[int, str]) -> str:
    return "|".join([name, *(fields.get(number, "") for number in range(1, max(fields) + 1))]).rstrip("|")


def _field(*components: str) -> str:
    return "^".join(_escaped(one_line(component)) for component in components).rstrip("^")


def _escaped(text: str) -> str:
    # Two quotation marks on their own would tell the receiver to delete its value.
    return "\\X22\\" * 2 if text == _NULL else text.translate(_ESCAPES)
