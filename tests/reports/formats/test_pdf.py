import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medassist.reports.exports import export
from tests.reports.readers import everything_in, pdf_pages
from tests.reports.samples import (
    DRAFT,
    MARKUP,
    NAMES,
    SIGNED,
    any_report,
    marked_image,
    seeded,
    with_patient,
    with_text,
)


@pytest.fixture
def poppler(program, tmp_path):
    def run(tool, report, *options):
        path = tmp_path / "report.pdf"
        path.write_bytes(export(report, "pdf"))
        command = [program(tool), *options, path, *(["-"] if tool == "pdftotext" else [])]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout

    return run


@pytest.mark.parametrize("report", [DRAFT, SIGNED], ids=["draft", "signed"])
def test_every_page_has_its_number_the_patient_and_draft_until_signed(report):
    lines = [f"Line {number}." for number in range(130)]
    pages = pdf_pages(export(with_text(report, findings="\n".join(lines)), "pdf", [marked_image()]))
    assert len(pages) >= 3
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert "Testname, Zoë" in page
        assert "not a medical device" in page
        assert ("DRAFT" in page) == (report is DRAFT)
    assert re.findall(r"Line \d+\.", "".join(pages)) == lines


def test_names_are_drawn_with_embedded_fonts(poppler, cjk_font):
    report = with_text(SIGNED, findings="\n".join(NAMES.values()))
    assert report.sections.findings in poppler("pdftotext", report)
    fonts = [line.split() for line in poppler("pdffonts", report).splitlines()[2:]]
    assert {font[0].split("+")[1][:6] for font in fonts} == {"DejaVu", "NotoSa"}
    assert {font[-5] for font in fonts} == {"yes"}


def test_a_very_long_word_stays_on_the_page(poppler):
    report = with_text(with_patient(SIGNED, id="Ж" * 64), findings="Ш" * 400)
    boxes = poppler("pdftotext", report, "-bbox")
    assert (boxes.count("Ш"), boxes.count("Ж")) == (400, 64)
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 545


def test_a_section_may_hold_any_number_of_long_words(poppler):
    report = with_text(SIGNED, findings="cardiomediastinal " * 1100 + ("w" * 90 + " ") * 520)
    text = poppler("pdftotext", report)
    assert text.count("cardiomediastinal") == 1100 and text.count("wwwwww") == 520 * 15


@pytest.mark.parametrize("name", ["בדיקה", "اختبار"])
def test_a_right_to_left_name(poppler, name):
    assert name in poppler("pdftotext", with_patient(SIGNED, name=name))


def test_a_character_without_a_glyph_is_spelled_out_and_explained():
    text = everything_in("pdf", export(with_patient(name="ไท"), "pdf"))
    assert "[U+0E44][U+0E17]" in text
    assert "fonts lack" in text


def test_without_the_systems_fonts_a_japanese_name_is_spelled_out(monkeypatch):
    monkeypatch.setattr("medassist.reports.formats.pdf.east_asian_fonts", dict)
    assert "[U+8A66][U+9A13]" in everything_in("pdf", export(with_patient(name="試験"), "pdf"))


@seeded(15)
@given(st.text(MARKUP + "".join(NAMES.values()) + "\n\t'-./`@", max_size=200))
def test_round_trip(cjk_font, typed):
    (page,) = pdf_pages(export(with_text(SIGNED, findings=f"START {typed} END"), "pdf"))
    assert "".join(f"START{typed}END".split()) in "".join(page.split())


@seeded(15)
@given(any_report)
def test_any_report_gives_whole_pages(report):
    pages = pdf_pages(export(report, "pdf"))
    assert f"Page {len(pages)} of {len(pages)}" in pages[-1]
