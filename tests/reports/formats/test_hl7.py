from dataclasses import asdict

import hl7
import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from hypothesis import example, given

from medassist.reports.exports import export
from medassist.reports.text import multiline
from tests.reports.readers import hl7_texts
from tests.reports.samples import (
    AMENDED,
    DRAFT,
    FROM_PNG,
    SIGNED,
    any_report,
    seeded,
    with_patient,
    with_text,
)


@pytest.mark.parametrize(
    ("report", "deidentify", "status"),
    [
        (DRAFT, False, "P"),
        (SIGNED, False, "F"),
        (AMENDED, False, "C"),
        (FROM_PNG, False, "F"),
        (SIGNED, True, "F"),
    ],
)
def test_a_valid_oru_with_the_right_status(report, deidentify, status):
    text = export(report, "hl7", deidentify=deidentify).decode()
    assert parse_message(text, validation_level=VALIDATION_LEVEL.STRICT).validate()
    message = hl7.parse(text)
    assert str(message.segment("MSH")[9]) == "ORU^R01^ORU_R01"
    assert message["MSH.F18"] == "UNICODE UTF-8"
    assert message["OBR.F25"] == status
    assert {str(segment[11]) for segment in message.segments("OBX")} == {status}


def test_a_long_section_stays_in_one_piece():
    findings = " ".join(["The lungs are clear."] * 100)
    data = export(with_text(findings=findings), "hl7")
    assert findings in hl7_texts(data)
    # Its strict mode holds every OBX-5 to the 199 characters of an ST, whatever its type.
    assert parse_message(data.decode(), validation_level=VALIDATION_LEVEL.TOLERANT).validate()


def test_the_patient_and_the_order():
    report = with_patient(SIGNED, name="Te|st^A&nn~a^^Dr^Jr=試験^太郎", id="4\\7^1")
    message = hl7.parse(export(report, "hl7").decode())
    expected = {
        "PID.F3": "4\\7^1",
        "PID.F5.R1.C1": "Te|st",
        "PID.F5.R1.C2": "A&nn~a",
        "PID.F5.R1.C4": "Jr",
        "PID.F5.R1.C5": "Dr",
        "PID.F5.R2.C1": "試験",
        "PID.F7": "19620317",
        "PID.F8": "F",
        "OBR.F3": "ACC-9042",
        "OBR.F7": "20240506093015",
        "OBR.F32.R1.C1.S2": "Dr Testsigner",
    }
    assert {key: message[key] for key in expected} == expected


def test_only_the_same_report_repeats_a_control_id():
    reports = (DRAFT, with_text(DRAFT, impression="Edited."), SIGNED, AMENDED, SIGNED)
    ids = [hl7.parse(export(report, "hl7").decode())["MSH.F10"] for report in reports]
    assert len(set(ids)) == 4
    assert ids[2] == ids[4]


@seeded(40)
@given(any_report)
@example(with_text(findings='""', impression="a\rOBX|9|TX|||forged\x1c\r\x0b"))
def test_round_trip(report):
    data = export(report, "hl7")
    typed = list(filter(None, map(multiline, asdict(report.sections).values())))
    assert hl7_texts(data)[: len(typed)] == typed
    assert [segment[:3] for segment in data.decode().splitlines()][:4] == ["MSH", "PID", "OBR", "OBX"]
    assert len(data.decode().splitlines()) == 3 + len(hl7_texts(data))
    assert b'|""|' not in data
