"""The findings, and the model's sentences, follow the clinician's words."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.worklist.samples import NORMAL

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def chip(room, name):
    return room.page.locator(f'[data-finding="{name}"]')


def test_an_abnormal_case_is_signed_in_one_sentence_and_three_keys(room, site, png):
    room.open(png(NORMAL))
    room.sign()
    room.open(png(NORMAL))
    keyboard = room.page.keyboard
    keyboard.press("t")
    keyboard.insert_text("Moderate right effusion, worse than before.")
    keyboard.press("Control+Enter")
    expect(room.dialog).to_contain_text(re.compile("now says:.*Moderate right pleural effusion"))
    expect(room.dialog.locator("button.primary")).to_have_text("Confirm and sign")
    keyboard.press("Enter")
    expect(room.page.locator("#signature")).to_contain_text("Test Signer")
    report = site.worklist.record(room.case_id).report
    assert report.findings == ("pleural effusion",)
    assert report.sections.findings.endswith(". Moderate right effusion, worse than before.")
    assert report.sections.impression == "Moderate right pleural effusion."
    assert report.sections.findings.count("effusion") == 1 and "No pneumothorax." in report.sections.findings


def test_a_hedge_stays_a_hedge_and_deleted_words_take_their_effect_with_them(room, png):
    room.open(png(NORMAL))
    draft = room.findings.input_value(), room.impression.input_value()
    words = " Possible left pneumothorax."
    room.type_at_end(room.findings, words)
    expect(room.impression).to_have_value("Possible left pneumothorax.")
    expect(chip(room, "pneumothorax")).to_contain_text("In your text")
    room.wait_until_saved()
    room.page.reload()
    room.wait_for_case()
    assert room.findings.input_value().count("pneumothorax") == 1
    room.findings.press("Control+End")
    for _ in words:
        room.page.keyboard.press("Backspace")
    expect(room.findings).to_have_value(draft[0])
    expect(room.impression).to_have_value(draft[1])


def test_typing_between_the_models_sentences_keeps_the_caret_while_both_sides_change(reading):
    findings, keyboard = reading.findings, reading.page.keyboard
    at = findings.input_value().index(" No pleural")
    findings.evaluate("(area, at) => { area.focus(); area.setSelectionRange(at, at); }", at)
    keyboard.insert_text(" No cardiomegaly. Left effusion")
    reading.wait_until_saved()
    keyboard.type(".")
    expect(reading.impression).to_have_value("Left pleural effusion. Possible atelectasis.")
    keyboard.type(" It layers.")
    expect(findings).to_have_value(
        re.compile(r"^(?!.*Cardiomegaly).*Left effusion\. It layers\. No pneumothorax\.")
    )


def test_a_finding_that_is_typed_out_leaves_the_case_and_stays_out(reading, site):
    rest = reading.findings.input_value().removeprefix("Cardiomegaly.")
    reading.findings.fill(f"Mild cardiomegaly.{rest}")
    expect(reading.impression).to_have_value("Mild cardiomegaly. Possible atelectasis.")
    reading.findings.fill(rest)
    expect(reading.impression).to_have_value("Cardiomegaly. Possible atelectasis.")
    reading.impression.fill("Possible atelectasis.")
    expect(chip(reading, "cardiomegaly")).to_contain_text("Not in the report")
    expect(reading.findings).to_have_value(rest)
    assert site.worklist.record(reading.case_id).summary.findings == ("atelectasis",)


def test_a_remark_on_a_finding_leaves_the_models_sentence_and_undo_takes_one_step(reading):
    draft = reading.findings.input_value()
    reading.type_at_end(reading.findings, " The cardiomegaly is stable. Left nodule.")
    expect(reading.impression).to_have_value(re.compile("nodule", re.I))
    expect(reading.findings).to_have_value(re.compile(r"^Cardiomegaly\."))
    reading.click("Undo")
    reading.wait_until_saved()
    expect(reading.findings).to_have_value(draft)
    expect(reading.impression).to_have_value("Cardiomegaly. Possible atelectasis.")


def test_a_critical_finding_asks_who_was_told(reading):
    reading.click("Sign")
    expect(reading.dialog.locator("button.primary")).to_be_enabled()
    expect(reading.dialog.get_by_label("Told to")).to_be_hidden()
    reading.click("Keep editing")
    reading.type_at_end(reading.findings, " Large right pneumothorax.")
    reading.click("Sign")
    reading.dialog.get_by_label("Told to").fill("<b>the ward</b>")
    reading.dialog.get_by_label("When").fill("2024-03-01T14:05")
    reading.confirm_signature()
    told = "Critical result communicated to <b>the ward</b> on 2024-03-01 at 14:05."
    assert json.loads(reading.export("JSON"))["sections"]["impression"].endswith(f". {told}")


def test_a_draft_lists_only_the_lines_that_are_still_unconfirmed(reading):
    before = json.loads(reading.export("JSON"))["to_confirm"]
    reading.findings.press("Control+End")
    reading.click("Confirm")
    assert json.loads(reading.export("JSON"))["to_confirm"] == before[:-1] != []


def test_a_denial_of_one_side_withdraws_only_a_finding_on_that_side(reading):
    reading.select_finding("atelectasis")
    reading.page.get_by_label("Side of atelectasis").select_option("right")
    expect(reading.impression).to_have_value("Cardiomegaly. Atelectasis in the right lung.")
    reading.type_at_end(reading.findings, " No left atelectasis. Mild cardiomegaly.")
    expect(reading.impression).to_have_value("Mild cardiomegaly. Atelectasis in the right lung.")
    reading.findings.fill(reading.findings.input_value().replace("No left", "Resolved right"))
    expect(reading.impression).to_have_value("Mild cardiomegaly.")
