"""DICOM SR and Encapsulated PDF."""

import subprocess
from dataclasses import asdict, replace

import pydicom
import pytest
from hypothesis import given

from medassist.imaging import read_image
from medassist.imaging.case import Header, Patient, Study
from medassist.reports.exports import export
from medassist.reports.report import Sections, Signature
from medassist.reports.text import multiline
from tests.reports.readers import read_dicom
from tests.reports.samples import (
    AMENDED,
    DRAFT,
    FROM_PNG,
    HEADER,
    LATERAL,
    MARKUP,
    SIGNED,
    any_report,
    marked_image,
    seeded,
    with_patient,
    with_text,
)

both = pytest.mark.parametrize("format", ["dicom-sr", "dicom-pdf"])

UNTIDY = Header(
    Patient("a^b^c^d^e^f\\g", "id\\1\n2", "19621399", "unknown", 0.3),
    Study("hashed", "s" * 40, "2024.05.06", "9:30 am", "a" * 40, "Ж" * 99, "Ж" * 99, "Ж" * 99),
    "1.2.3",
    HEADER.sop_class_uid,
    "1.2.4",
)
REPORTS = {
    "draft": DRAFT,
    "signed": SIGNED,
    "amended": AMENDED,
    "from a PNG": FROM_PNG,
    "stripped": replace(SIGNED, headers=(replace(HEADER, patient=Patient(), study=Study(HEADER.study.uid)),)),
    "empty": replace(FROM_PNG, sections=Sections()),
    "markup": with_text(with_patient(SIGNED, name="Test^Taro=試験^太郎"), findings=f"{MARKUP}\n\tx\x00"),
    "untidy": replace(SIGNED, headers=(UNTIDY,), signature=Signature("Ж\\" * 50, SIGNED.created)),
}


@pytest.fixture(scope="module")
def faults(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("dicom") / "report.dcm"

    def run(tool):
        done = subprocess.run([program(tool), path], capture_output=True, encoding="utf-8", errors="replace")
        return done.returncode, done.stderr.splitlines()

    def validate(data):
        path.write_bytes(data)
        _, lines = run("dciodvfy")
        assert {"BasicTextSR", "EncapsulatedPDF"} & set(lines)
        found = [line for line in lines if line.startswith("Error")]
        if "BasicTextSR" in lines:
            status, lines = run("dsrdump")
            assert status == 0
            found += [line for line in lines if "VR checker does not support" not in line]
        return found

    return validate


def instance_of(report, format, **options):
    return read_dicom(export(report, format, **options))


@both
@pytest.mark.parametrize("kind", REPORTS)
def test_the_validators_find_no_error(faults, kind, format):
    assert faults(export(REPORTS[kind], format, [marked_image()])) == []


@both
def test_the_teaching_copy_is_valid_and_starts_a_study(faults, format):
    data = export(AMENDED, format, deidentify=True)
    assert faults(data) == []
    assert read_dicom(data).PatientIdentityRemoved == "YES"
    assert read_dicom(data).StudyInstanceUID.startswith("2.25.")


@both
def test_joins_the_study_of_a_real_radiograph(faults, chest_dicom, format):
    image, source = read_image(chest_dicom), pydicom.dcmread(chest_dicom, stop_before_pixels=True)
    data = export(replace(SIGNED, headers=(image.header,)), format, [image])
    assert faults(data) == []
    instance = read_dicom(data)
    for keyword in ("PatientName", "PatientID", "PatientBirthDate", "StudyInstanceUID", "AccessionNumber"):
        assert instance[keyword].value == source[keyword].value
    assert instance.SeriesInstanceUID != source.SeriesInstanceUID
    assert instance.SpecificCharacterSet == "ISO_IR 192"


@both
def test_refers_to_each_source_image_once(format):
    instance = instance_of(replace(SIGNED, headers=(HEADER, HEADER, Header(), LATERAL)), format)
    if format == "dicom-sr":
        (study,) = instance.CurrentRequestedProcedureEvidenceSequence
        (series,) = study.ReferencedSeriesSequence
        assert (study.StudyInstanceUID, series.SeriesInstanceUID) == (HEADER.study.uid, HEADER.series_uid)
        references = series.ReferencedSOPSequence
    else:
        references = instance.SourceInstanceSequence
    uids = [reference.ReferencedSOPInstanceUID for reference in references]
    assert uids == [HEADER.sop_instance_uid, LATERAL.sop_instance_uid]


@both
def test_a_png_starts_a_study_of_its_own_which_its_amendment_joins(format):
    first, amended, other = (
        instance_of(report, format).StudyInstanceUID
        for report in (FROM_PNG, replace(AMENDED, headers=(Header(),)), replace(FROM_PNG, case_id="other"))
    )
    assert first == amended != other


@both
def test_unverified_until_signed(format):
    draft, signed = instance_of(DRAFT, format), instance_of(SIGNED, format)
    assert (draft.VerificationFlag, signed.VerificationFlag) == ("UNVERIFIED", "VERIFIED")
    if format == "dicom-sr":
        assert (draft.PreliminaryFlag, signed.PreliminaryFlag) == ("PRELIMINARY", "FINAL")
        assert signed.VerifyingObserverSequence[0].VerifyingObserverName == "Dr Testsigner"


@both
def test_sending_again_keeps_the_uid_and_an_amendment_points_to_it(format):
    signed, again, amended = (instance_of(report, format) for report in (SIGNED, SIGNED, AMENDED))
    assert signed.SOPInstanceUID == again.SOPInstanceUID == signed.file_meta.MediaStorageSOPInstanceUID
    assert "PredecessorDocumentsSequence" not in signed
    (series,) = amended.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert series.SeriesInstanceUID == signed.SeriesInstanceUID
    assert series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == signed.SOPInstanceUID


def test_no_two_contents_share_a_uid():
    reports = (DRAFT, with_text(DRAFT, impression="Edited."), SIGNED, AMENDED)
    uids = {instance_of(r, format).SOPInstanceUID for r in reports for format in ("dicom-sr", "dicom-pdf")}
    assert len(uids) == 8


def test_what_identifies_is_never_cut_to_fit_bytes():
    name = "Тестовская^Екатерина^Константиновна"
    assert instance_of(with_patient(name=name), "dicom-sr").PatientName == name
    assert instance_of(REPORTS["untidy"], "dicom-sr").AccessionNumber == ""


@seeded(30)
@given(any_report)
def test_sr_round_trip(report):
    texts = [
        child.TextValue
        for heading in instance_of(report, "dicom-sr").ContentSequence[1:-1]
        for child in heading.ContentSequence
        if child.ValueType == "TEXT"
    ]
    typed = filter(None, map(multiline, asdict(report.sections).values()))
    assert texts == [text.replace("\t", " ").replace("\n", "\r\n") for text in typed]


@seeded(6)
@given(any_report)
def test_pdf_round_trip(report):
    instance = instance_of(report, "dicom-pdf")
    assert instance.EncapsulatedDocument[: instance.EncapsulatedDocumentLength] == export(report, "pdf")


@both
@pytest.mark.parametrize(("findings", "kept"), [("Норма.", True), ("正常", False)])
def test_a_cyrillic_accession_number_is_kept_if_a_valid_file_can_hold_it(faults, format, findings, kept):
    accession = "РЕНТГЕН-2024-001"
    header = replace(
        HEADER, patient=Patient("Тестов^Пётр", "1"), study=replace(HEADER.study, accession=accession)
    )
    data = export(with_text(replace(SIGNED, headers=(header,)), findings=findings), format)
    assert faults(data) == []
    instance = read_dicom(data)
    assert (instance.PatientName, instance.AccessionNumber) == (
        "Тестов^Пётр",
        accession * (kept or format == "dicom-pdf"),
    )
