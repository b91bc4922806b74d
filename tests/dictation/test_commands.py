import pytest

from medassist.dictation.commands import Step, as_text, steps_of


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("No effusion comma no pneumothorax period", "No effusion, no pneumothorax."),
        ("No effusion, comma, no pneumothorax. Full stop.", "No effusion, no pneumothorax."),
        ("Clear lungs. New line. normal heart.", "Clear lungs.\nNormal heart."),
        ("Clear lungs. Impression: normal chest.", "Clear lungs.\nIMPRESSION: normal chest."),
        ("Clear lungs. Left effusion. Scratch that. Right effusion.", "Clear lungs. Right effusion."),
    ],
)
def test_spoken_commands(heard, written):
    assert as_text(steps_of(heard)) == written


@pytest.mark.parametrize(
    "sentence",
    [
        "Gas in the transverse colon.",
        "Stable over a period of two years.",
        "A new line is seen.",
        "Findings suggest pneumonia.",
        "Comparison is made with the last film.",
        "There is an impression on the trachea.",
        "A 1.5 cm nodule.",
    ],
)
def test_a_commands_name_in_a_sentence_stays_a_word(sentence):
    assert steps_of(sentence) == [Step("text", sentence)]


@pytest.mark.parametrize("heard", ["Macro ETT.", "macro, E.T.T.", "Macro E T T"])
def test_a_macro_is_known_however_it_is_spelled(heard):
    assert steps_of(heard, ["(", "ett"]) == [Step("macro", "ett")]


def test_scratching_an_earlier_recording_is_left_to_the_editor():
    assert steps_of("Scratch that.") == [Step("scratch")]
