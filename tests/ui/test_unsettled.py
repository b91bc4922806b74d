"""An urgent finding that the model did not assess is answered on its own, on the page and at the route."""

from dataclasses import asdict, replace

import pytest
from playwright.sync_api import expect

from medassist.analysis import Draft, Sentence
from medassist.reports.report import Sections
from medassist.reports.unsettled import unsettled_findings
from tests.ui.detailed import LUNGS_MARKED
from tests.ui.scripted import Scripted
from tests.worklist.samples import NORMAL

WIDENING, DENIAL = "mediastinal widening", "The mediastinum is unremarkable."


class Unassessing(Scripted):
    """As the shipped model, it does not assess a widened mediastinum."""

    def redraft(self, analysis, overrides):
        findings = (replace(f, status="not assessed") if f.name == WIDENING else f for f in analysis.findings)
        return super().redraft(replace(analysis, findings=tuple(findings)), overrides)


@pytest.fixture
def model(home):
    return Unassessing(home)


@pytest.fixture
def case(site, png):
    (case,) = site.worklist.import_files([png(NORMAL)]).case_ids
    site.worklist.analysis(case)
    return case


def test_only_an_urgent_finding_whose_line_stands_is_asked_about(site, case):
    analysis = site.worklist.analysis(case)
    mark = Sentence("findings:lungs review", "findings", LUNGS_MARKED, look_for=("mass",))
    analysis = replace(analysis, draft=Draft((*analysis.draft.sentences, mark)))
    for text, expected in (
        (analysis.draft.findings, ("mass", WIDENING)),
        (f"Mine. {DENIAL}", (WIDENING,)),
        (f"{DENIAL} No mediastinal widening.", ()),
        ("No acute bony abnormality.", ()),
    ):
        assert unsettled_findings(analysis, Sections(findings=text)) == expected


@pytest.mark.parametrize("way", ["answered", "as released"])
def test_the_route_refuses_the_pages_signature_until_it_is_answered(api, site, case, way):
    edit = {"sections": asdict(site.worklist.record(case).report.sections)}
    released = {"edit": edit, "basis": {"revision": 0, "tab": "tab", "sequence": 1}, "signer": "Test"}
    pages = released | {"only_if_settled": True}
    assert WIDENING in api.post(f"cases/{case}/sign", json=pages).json()["error"]
    assert site.worklist.record(case).report.status == "draft"
    answered = pages | {"edit": edit | {"overrides": {WIDENING: {"present": False}}}}
    assert api.post(f"cases/{case}/sign", json=answered if way == "answered" else released).json()[
        "signature"
    ]


@pytest.mark.browser
@pytest.mark.slow
def test_enter_confirms_no_urgent_denial_and_a_normal_case_takes_three_keys(room, site, png):
    keyboard, submit = room.page.keyboard, room.dialog.locator("button.primary")
    question = room.dialog.get_by_role("region", name="Findings to settle")
    room.page.evaluate("localStorage.setItem('medassist-signer', 'Test Signer')")

    def sign_with(answer):
        expect(question).to_be_focused()
        keyboard.press(answer)
        expect(submit).to_be_enabled()
        with room.page.expect_request("**/sign") as request:
            keyboard.press("Enter")
        assert request.value.post_data_json["only_if_settled"]
        expect(room.page.locator("#signature")).to_contain_text("Test Signer")
        return site.worklist.record(room.case_id).report.findings

    room.open(png(NORMAL))
    keyboard.press("s")
    assert sign_with("-") == ()

    room.open(png(NORMAL))
    keyboard.press("t")
    keyboard.insert_text("Moderate right effusion, worse than before.")
    keyboard.press("Control+Enter")
    assert sign_with("-") == ("pleural effusion",)

    room.open(png(NORMAL))
    keyboard.press("s")
    expect(question).to_contain_text("Mediastinal widening")
    room.dialog.get_by_label("Signed by").press("Enter")
    expect(submit).to_be_disabled()
    question.focus()
    assert sign_with("+") == (WIDENING,)
    assert DENIAL not in room.findings.input_value()
