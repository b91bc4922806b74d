import pytest

from medassist.evaluation.figures import macro_f1
from medassist.evaluation.readings import membership
from medassist.findings.reader import asserted, read_mentions
from medassist.findings.unseen import unseen_in_image
from medassist.findings.vocabulary import CORE_FINDINGS


@pytest.mark.parametrize(
    ("text", "finding", "polarity"),
    [
        ("The heart appears enlarged today.", "cardiomegaly", "present"),
        ("We see no pneumothorax, effusion or mass.", "pleural effusion", "absent"),
        ("No pneumothorax, but a tiny effusion.", "pleural effusion", "present"),
        ("A lingular nodule cannot be excluded.", "nodule", "uncertain"),
        ("POSSIBLE ATELECTASIS", "atelectasis", "uncertain"),
        ("No change in the apical opacity.", "opacity", "present"),
        ("The pneumothorax is no longer seen.", "pneumothorax", "absent"),
    ],
)
def test_negation_and_doubt(text, finding, polarity):
    assert {each.finding: each.polarity for each in read_mentions(text)}[finding] == polarity


def test_each_finding_keeps_its_own_qualifiers():
    mentions = read_mentions("Large right pneumothorax with mild left basilar atelectasis.")
    assert {(each.finding, each.side, each.zone, each.severity) for each in mentions} == {
        ("pneumothorax", "right", None, "large"),
        ("atelectasis", "left", "lower", "mild"),
    }


def test_a_pericardial_effusion_is_not_a_pleural_one():
    assert asserted("Large pericardial effusion.") == set()


def test_the_reader_agrees_with_the_manual_tags(openi):
    val = [record for record in openi if record.split == "val"]
    truths = membership((record.findings for record in val), CORE_FINDINGS)
    assert macro_f1(truths, membership((asserted(record.report) for record in val), CORE_FINDINGS)) >= 0.92


@pytest.mark.parametrize(
    "text", ["Stable mass.", "A 12 mm nodule.", "XXXX opacity.", "See the CT.", "Known COPD."]
)
def test_what_an_image_cannot_show_is_noticed(text):
    assert unseen_in_image(text) and not unseen_in_image("Old granulomatous disease and sternotomy wires.")
