"""Reports for the exporters' tests."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from medassist.imaging.case import Header, Image, Patient, Study
from medassist.reports.report import Report, Sections, Signature

HEADER = Header(
    patient=Patient("Testname^Zoë", "TEST-4711", "19620317", "F", 62),
    study=Study(
        "1.2.826.0.1.3680043.8.498.71",
        "STUDY-88",
        "20240506",
        "093015",
        "ACC-9042",
        "XR chest, two views",
        "Testreferrer^Bo^^Dr",
        "Testville Infirmary",
    ),
    series_uid="1.2.826.0.1.3680043.8.498.72",
    sop_class_uid="1.2.840.10008.5.1.4.1.1.1",
    sop_instance_uid="1.2.826.0.1.3680043.8.498.73",
    modality="CR",
    body_part="CHEST",
    view_position="PA",
)
LATERAL = replace(HEADER, sop_instance_uid="1.2.826.0.1.3680043.8.498.74", view_position="LL")
SECTIONS = Sections(
    indication="Cough for two weeks.",
    comparison="None available.",
    technique="Chest radiograph, PA and left lateral views.",
    findings="The heart is mildly enlarged.\nA small effusion blunts the left costophrenic angle.",
    impression="Mild cardiomegaly with a small left effusion.",
)
DRAFT = Report(
    SECTIONS,
    (HEADER, LATERAL),
    "test-model-7",
    ("cardiomegaly", "pleural effusion"),
    id="11111111-1111-4111-8111-111111111111",
    case_id="22222222-2222-4222-8222-222222222222",
    created=datetime(2024, 5, 7, 11, 0, tzinfo=UTC),
)
SIGNED = replace(DRAFT, signature=Signature("Dr Testsigner", datetime(2024, 5, 7, 11, 30, tzinfo=UTC)))
AMENDED = replace(SIGNED, id="33333333-3333-4333-8333-333333333333", version=2, amends=SIGNED.id)
FROM_PNG = replace(SIGNED, headers=(Header(),))

NAMES = {
    "Tëst-Nguyễn^Łucja": "Tëst-Nguyễn, Łucja",
    "Δοκιμή^Διονύσιος": "Δοκιμή, Διονύσιος",
    "Тестов^Пётр": "Тестов, Пётр",
    "Test^Taro=試験^太郎=しけん^たろう": "Test, Taro / 試験 太郎 / しけん たろう",
    "测试^小东": "测试, 小东",
    "시험^길동": "시험, 길동",
}
MARKUP = '<b>x</b> &amp; ${1+1} #panic("x") $y$ *z* =cmd|^~\\&\\.br\\ "" ]]> {\\rtf}'

any_text = st.lists(
    st.sampled_from([*MARKUP.split(), *"|^~\\&\"'<> \t\n\r\x00\x0b\x1c\u2028\ud800", "\r\n"])
    | st.text(max_size=6),
    max_size=12,
).map("".join)
any_sections = st.builds(Sections, any_text, any_text, any_text, any_text, any_text)
any_header = st.builds(
    Header,
    patient=st.builds(Patient, any_text, any_text, any_text, any_text, st.none() | st.floats(0, 130)),
    study=st.builds(Study, st.just(HEADER.study.uid) | any_text, *[any_text] * 7),
    series_uid=st.just(HEADER.series_uid) | any_text,
    sop_class_uid=st.just(HEADER.sop_class_uid),
    sop_instance_uid=st.just(HEADER.sop_instance_uid) | any_text,
    modality=any_text,
    view_position=any_text,
)
any_report = st.builds(
    lambda base, sections, header: replace(base, sections=sections, headers=(header,)),
    st.sampled_from([DRAFT, SIGNED, AMENDED]),
    any_sections,
    st.just(HEADER) | any_header,
)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def with_text(report=DRAFT, **sections):
    return replace(report, sections=replace(report.sections, **sections))


def with_patient(report=DRAFT, **values):
    return replace(report, headers=(replace(HEADER, patient=replace(HEADER.patient, **values)),))


def marked_image(header=HEADER):
    """Dark, with a white marker in the top left corner."""
    pixels = np.full((300, 200), 0.1, np.float32)
    pixels[:60, :60] = 1
    return Image(pixels, "Testname.dcm", header)
