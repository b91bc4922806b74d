import pytest

from medassist.datasets.openi_headings import labels_of
from medassist.datasets.roco import figure_record


@pytest.mark.parametrize(
    ("caption", "side"),
    [
        ("A left effusion and a larger right effusion.", "bilateral"),
        ("Left: film with an effusion.", None),
        ("Right effusion (arrow on the left).", "right"),
        ("The first film (left) shows an effusion.", None),
    ],
)
def test_a_caption_gives_the_patients_side(caption, side):
    record = figure_record("a", caption, "train", None)
    assert record.labels == {"pleural effusion": True}
    assert record.qualifiers.get(("pleural effusion", "side")) == side


def test_a_captions_glossary_gives_no_label():
    assert figure_record("a", "No PTX is left.PTX: pneumothorax", "train", None).labels == {
        "pneumothorax": False
    }


def test_tubes_are_read_from_the_text_and_free_air_from_its_heading():
    labels = labels_of(
        ["Tube, Inserted", "Pneumoperitoneum"], "NG tube in place. The chest tube was removed."
    )
    assert {name for name, present in labels.items() if present} == {"enteric tube", "free air"}
