from dataclasses import asdict
from itertools import pairwise

import pytest
from hypothesis import given

from medassist.reports.exports import export
from medassist.reports.text import multiline
from tests.reports.readers import read_docx
from tests.reports.samples import DRAFT, SIGNED, any_report, seeded


@pytest.mark.parametrize(("report", "status"), [(DRAFT, "DRAFT"), (SIGNED, "Final")])
def test_every_page_has_the_patient_the_status_and_its_number(report, status):
    (pages,) = read_docx(export(report, "docx")).sections
    assert not pages.different_first_page_header_footer
    assert pages.header.paragraphs[0].text == f"Testname, Zoë · TEST-4711\t{status}"
    assert pages.footer.part.element.xpath(".//w:fldSimple/@w:instr") == ["PAGE", "NUMPAGES"]


@seeded(15)
@given(any_report)
def test_round_trip(report):
    paragraphs = read_docx(export(report, "docx")).paragraphs
    back = {
        head.text.lower(): body.text for head, body in pairwise(paragraphs) if head.style.name == "Heading 2"
    }
    assert back == {
        name: multiline(text) for name, text in asdict(report.sections).items() if multiline(text)
    }
