from medassist.datasets.record import Record
from medassist.drafting.wording import sentence_of
from medassist.findings.vocabulary import FINDINGS, QUALIFIER_LABELS
from medassist.training.sentences import examples_of
from medassist.training.targets import mirrored_order, targets_of

NAMES = [*FINDINGS, *QUALIFIER_LABELS]


def test_a_label_that_the_collection_lacks_has_no_weight():
    record = Record("1", "nih", "train", (), labels={"mass": False, "nodule": True})
    targets = dict(zip(NAMES, targets_of(record, NAMES), strict=True))
    assert (targets["nodule"], targets["mass"], targets["scoliosis"]) == ((1, 1), (0, 1), (0, 0))


def test_a_mirror_swaps_left_and_right_only():
    mirrored = dict(zip(NAMES, (NAMES[column] for column in mirrored_order(NAMES)), strict=True))
    assert mirrored["opacity/side/left"] == "opacity/side/right" and mirrored["opacity"] == "opacity"


def test_training_text_keeps_the_finding_and_loses_the_history():
    text = "Stable mild cardiomegaly since XXXX. The lungs remain clear compared with the CT."
    examples = list(examples_of(Record("1", "openi", "train", (), findings_text=text)))
    assert [sentence_of(each.words, each.slot) for each in examples] == ["Cardiomegaly."]
