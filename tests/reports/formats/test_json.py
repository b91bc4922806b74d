import json
from dataclasses import asdict

from hypothesis import given

from medassist.reports.exports import export
from tests.reports.samples import any_report, seeded


@seeded(40)
@given(any_report)
def test_round_trip(report):
    content = json.loads(export(report, "json").decode())
    assert content["sections"] == asdict(report.sections)
    assert content["patient"] == asdict(report.headers[0].patient)
    assert (content["status"], content["amends"], content["format_version"]) == (
        report.status,
        report.amends,
        1,
    )
    assert content["findings_present"] == ["cardiomegaly", "pleural effusion"]
