from dataclasses import asdict, replace

from hypothesis import given

from medassist.imaging.case import Header
from medassist.reports.exports import export
from medassist.reports.text import multiline
from tests.reports.samples import AMENDED, DRAFT, HEADER, SIGNED, any_report, seeded


def test_the_status_is_stated():
    statuses = {
        "DRAFT": DRAFT,
        "Final": SIGNED,
        "Amended, version 2": AMENDED,
        "DRAFT amendment, version 2": replace(AMENDED, signature=None),
    }
    for status, report in statuses.items():
        assert f"Status:      {status}\n" in export(report, "txt").decode()


def test_the_patient_comes_from_the_view_that_names_one():
    text = export(replace(DRAFT, headers=(Header(), HEADER)), "txt").decode()
    assert "Patient:     Testname, Zoë\n" in text
    assert "Study date:  2024-05-06 09:30\n" in text


@seeded(40)
@given(any_report)
def test_round_trip(report):
    text = export(report, "txt").decode()
    for name, typed in asdict(report.sections).items():
        assert (f"\n{name.upper()}\n{multiline(typed)}\n\n" in text) == bool(multiline(typed))
