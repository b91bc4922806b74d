import pytest

from medassist.analysis import Override
from medassist.reports.report import Sections
from medassist.reports.verdicts import untold_findings, verdicts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("moderate right effusion, worse than before", Override(True, "right", severity="moderate")),
        ("Possible left effusion.", Override(True, "left", hedged=True)),
        ("Small left effusion, large right effusion.", Override(True, "bilateral")),
        ("Right effusion. Possible left effusion.", Override(True, "right")),
        ("No left effusion. Right effusion.", Override(True, "right")),
        ("No effusion.", Override(False)),
        ("No left effusion.", Override(False, "left")),
        ("No left effusion. No right effusion.", Override(False)),
        ("No large effusion.", None),
        ("Evaluate for effusion.", None),
    ],
)
def test_a_verdict_says_no_more_than_the_text(text, expected):
    assert verdicts(text).get("pleural effusion") == expected


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        (Sections(findings="Possible pneumothorax.", impression="Free air."), ("pneumothorax", "free air")),
        (Sections(indication="Pneumothorax.", findings="No pneumothorax. Cardiomegaly."), ()),
        (Sections(findings="Pneumothorax.", impression="Discussed with the ward at 14:00."), ()),
        (Sections(findings="Pneumothorax, as discussed above."), ("pneumothorax",)),
    ],
)
def test_a_critical_finding_is_untold_until_the_report_says_otherwise(sections, expected):
    assert untold_findings(sections) == expected
