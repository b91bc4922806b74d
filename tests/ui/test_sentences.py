"""The rule that typed text is never overwritten, tried on the script that merges a new draft into it."""

import pytest

from medassist.locations import ASSETS

pytestmark = pytest.mark.browser

_MERGE = """async ([source, before, typed, after, present]) => {
    const script = new Blob([source], { type: "text/javascript" });
    const { merged, withText } = await import(URL.createObjectURL(script));
    let edit = merged({ sections: { findings: "", impression: "" }, draft: [], placed: [] }, before, []);
    for (const text of typed) edit = withText(edit, "findings", text);
    return merged(edit, after, present).sections.findings;
}"""
BIG = {"big": "Big heart.", "lungs": "Clear lungs.", "pleura": "No fluid."}
SMALL = {"heart": "Small heart.", "lungs": "Clear lungs.", "pleura": "No fluid."}
WET = {"big": "Big heart.", "lungs": "Clear lungs.", "wet": "Fluid."}
VERY = BIG | {"big": "Very big heart."}


@pytest.fixture(scope="module")
def merge(browser):
    page, source = browser.new_page(), (ASSETS / "js/editor/sentences.js").read_text("utf-8")

    def draft(texts):
        return [{"key": k, "section": "findings", "text": text, "findings": [k]} for k, text in texts.items()]

    def merge(before, typed, after):
        present = [key for key in after if key in ("big", "wet")]
        return page.evaluate(_MERGE, [source, draft(before), typed, draft(after), present])

    return merge


@pytest.mark.parametrize(
    ("typed", "after", "expected"),
    [
        ([], SMALL, "Small heart. Clear lungs. No fluid."),
        (
            ["Mine. Big heart. Clear lungs. No fluid. Too."],
            SMALL,
            "Mine. Small heart. Clear lungs. No fluid. Too.",
        ),
        (["Big heart. Mine. Clear lungs. No fluid."], VERY, "Very big heart. Mine. Clear lungs. No fluid."),
        (["Big heart.\nClear lungs.\nNo fluid.\nmine"], WET, "Big heart.\nClear lungs. Fluid.\nmine"),
        (["Big heart. Clear lungs. No fluid.mine  "], WET, "Big heart. Clear lungs. Fluid. mine  "),
        # A sentence that was typed in, or in front of, is the clinician's.
        (["Big heart, I think. Clear lungs. No fluid."], SMALL, "Big heart, I think. Clear lungs. No fluid."),
        (["Not a Big heart. Clear lungs. No fluid."], SMALL, "Not a Big heart. Clear lungs. No fluid."),
        # So is one that was deleted and typed again, and a second copy.
        (["Clear lungs.", "Clear lungs. Big heart."], SMALL, "Clear lungs. Big heart."),
        (["Big heart. Clear lungs. Big heart."], SMALL, "Small heart. Clear lungs. Big heart."),
        # What was deleted stays deleted, and an accepted finding is always added.
        (["Big heart. No fluid."], VERY, "Very big heart. No fluid."),
        (["All mine"], WET, "All mine\nFluid."),
        ([""], WET, "Fluid."),
        (["Big heart. Clear lungs. Fluid."], WET, "Big heart. Clear lungs. Fluid."),
        (["$& ${x} $1. Big heart."], VERY, "$& ${x} $1. Very big heart."),
    ],
)
def test_a_new_draft_changes_only_the_models_sentences(merge, typed, after, expected):
    assert merge(BIG, typed, after) == expected


def test_a_first_draft_goes_after_what_was_typed(merge):
    assert merge({}, ["Mine."], SMALL) == "Mine. Small heart. Clear lungs. No fluid."
