import pytest

from medassist.ui.excerpts import excerpt


@pytest.mark.parametrize(
    ("findings", "impression", "shown"),
    [
        (
            "The ribs look fine. A nodule lies high up.",
            "Nothing urgent",
            ("Nothing urgent.", "A nodule lies high up."),
        ),
        ("", "1. The heart is fine. 2. Some edema.", ("Some edema. The heart is fine.", "")),
        ("", "A mass by the XXXX XXXX, as on the x-XXXX.", ("A mass by the …, as on the x-ray.", "")),
        ("", "No effusion at the left XXXX.", ("No effusion at the left …", "")),
        ("", "Fine lungs. Dr. XXXX was phoned at XXXX. Seen XXXX, XXXX.", ("Fine lungs.", "")),
        ("", "The pneumothorax was discussed.", ("The pneumothorax was discussed.", "")),
        ("The ribs look fine. No effusion.", "XXXX.", ("The ribs look fine. No effusion.", "")),
        ("", "", ("", "")),
    ],
)
def test_a_card_gets_what_tells_about_the_case(findings, impression, shown):
    assert excerpt(findings, impression) == shown


def test_a_caption_is_kept_whole_and_in_order():
    caption = "A test figure. It shows a mass."
    assert excerpt(caption, "", whole=True) == (caption, "")
