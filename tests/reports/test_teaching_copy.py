"""What a de-identified export shows of the images, and what its DICOM claims."""

from dataclasses import replace

import numpy as np
import pytest

from medassist.errors import MedAssistError
from medassist.reports.deidentify import identifiers_in_text
from medassist.reports.exports import CheckedImage, export
from medassist.reports.masking import previews
from tests.reports.readers import pictures_in, read_dicom
from tests.reports.samples import SIGNED, marked_image, with_patient, with_text

paged = pytest.mark.parametrize("format", ["pdf", "docx", "dicom-pdf"])
OVER_THE_MARKER = (0, 0, 0.3, 0.2)


def teaching_copy(format, images, *checked):
    return pictures_in(format, export(SIGNED, format, images, deidentify=True, checked=checked))


@paged
def test_an_image_that_nobody_checked_is_left_out(format):
    images = [marked_image(), replace(marked_image(), pixels=np.full((100, 150), 0.5, np.float32))]
    assert teaching_copy(format, images) == []
    assert [picture.shape for picture in teaching_copy(format, images, CheckedImage(1))] == [(100, 150)]


@paged
def test_a_mask_is_in_the_pixels_of_the_copy_alone(format):
    image = marked_image()
    (picture,) = teaching_copy(format, [image], CheckedImage(0, (OVER_THE_MARKER,)))
    assert picture.max() < 40 and picture[100:].min() > 20
    assert image.pixels[0, 0] == 1


def test_an_overlay_is_in_the_report_but_never_in_the_teaching_copy():
    overlay = np.zeros((300, 200), bool)
    overlay[250:] = True
    image = replace(marked_image(), overlay=overlay)
    (named,) = pictures_in("docx", export(SIGNED, "docx", [image]))
    (teaching,) = teaching_copy("docx", [image], CheckedImage(0, digest=previews([image])[0].digest))
    assert named[260:].min() > 240 and teaching[260:].max() < 40


def test_a_check_holds_only_for_the_image_that_was_seen():
    seen = CheckedImage(0, (OVER_THE_MARKER,), previews([marked_image()])[0].digest)
    turned = replace(marked_image(), pixels=marked_image().pixels[::-1].copy())
    with pytest.raises(MedAssistError, match="changed since you checked"):
        teaching_copy("docx", [turned], seen)
    with pytest.raises(MedAssistError, match="no view 2"):
        teaching_copy("docx", [turned], CheckedImage(1))
    with pytest.raises(MedAssistError, match="listed twice"):
        teaching_copy("docx", [marked_image()], seen, CheckedImage(0))


@pytest.mark.parametrize("mask", [(0.5, 0, 0.2, 1), (-0.1, 0, 1, 1), (0, 0, 60, 60), (0, 0, 1, float("nan"))])
def test_a_mask_that_would_miss_is_refused(mask):
    with pytest.raises(MedAssistError, match="from 0 to 1"):
        CheckedImage(0, (mask,))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Mrs TESTNAME has a cough.", ["TESTNAME"]),
        ("Zoë, test-4711, order ACC-9042.", ["test-4711", "ACC-9042", "Zoë"]),
        ("Told Dr Testreferrer.", ["Testreferrer"]),
        ("Born 1962-03-17, seen 3/5/24.", ["1962-03-17", "3/5/24"]),
        ("Since 3rd May 2024 and Jan. 4, 2023.", ["3rd May 2024", "Jan. 4, 2023"]),
        ("A 1.2 x 3.4 cm nodule at T4-5, ratio 0.52, stable since 2019. Testnames.", []),
    ],
)
def test_identifiers_in_the_text_are_found(text, found):
    assert identifiers_in_text(with_text(SIGNED, indication=text)) == found


def test_a_name_is_found_in_a_script_without_spaces():
    assert identifiers_in_text(with_text(with_patient(name="测试^小东"), indication="患者测试咳嗽")) == [
        "测试"
    ]


@pytest.mark.parametrize(("indication", "removed"), [("Cough.", "YES"), ("Mrs Testname coughs.", "NO")])
def test_dicom_says_that_the_identity_is_removed_only_when_it_is(indication, removed):
    report = with_text(SIGNED, indication=indication)
    structured, pages = (read_dicom(export(report, f, deidentify=True)) for f in ("dicom-sr", "dicom-pdf"))
    assert structured.PatientIdentityRemoved == pages.PatientIdentityRemoved == removed
    assert pages.BurnedInAnnotation != removed
