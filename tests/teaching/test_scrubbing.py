import pytest

from medassist.imaging.case import Header, Patient, Study
from medassist.reports.deidentify import DUMMY_TIME
from medassist.reports.report import Report, Sections, Signature
from medassist.teaching.scrubbing import Scrubber, tokens, without_tokens


@pytest.fixture(scope="module")
def scrub():
    header = Header(
        Patient("Müller-Test^Zoë^Quentin=山田^太郎", "T-4711"),
        Study(accession="ACC9", referring_physician="No^Olga", institution="Test General Hospital"),
    )
    signed = Report(Sections(), (header,), "", signature=Signature("Dr Ann Signer, MD", DUMMY_TIME))
    return Scrubber([signed], [], ["ward_b/kim_sample.png", "left_pneumothorax.png", "chest.png", "2.png"])


@pytest.mark.parametrize(
    "identifier",
    [
        *("Müller-Test", "MULLER", "Mu\u0308ller", "Zoe Quentin", "山田", "T-4711", "t4711", "acc9", "Olga"),
        *("Test General Hospital", "Signer", "kim_sample.png", "Kim Sample", "ward_b", "chest.png"),
        *("2024-03-01", "20240301", "01.03.2024", "3/1/24", "March 1st, 2024", "1 March", "March 2024"),
        *("01MAR2024", "03/2024", "2019", "14:05", "A1234567", "555-010-0199", "a.b@example.org"),
        *("Dr. Unknown Person", "Mrs O'Other"),
    ],
)
def test_an_identifier_is_removed(scrub, identifier):
    assert scrub(f"Effusion ({identifier}) is seen.") == "Effusion ([removed]) is seen."


def test_the_person_who_was_told_and_a_great_age_are_removed(scrub):
    told = "A 96-year-old. Critical result communicated to nurse smith on 2024-03-01 at 14:05."
    assert (
        scrub(told)
        == "A [removed]-year-old. Critical result communicated to [removed] on [removed] at [removed]."
    )


def test_radiology_stays(scrub):
    text = (
        "Left pneumothorax of 2 cm in the chest of a 64-year-old. A 12 x 3.5 mm nodule at T11-12 may be "
        "granuloma; ribs 4-6 and 7 may be broken. Ratio 0.52 (140 mm / 270 mm). "
        "Decreased 5 mm. No drain on MR or CT."
    )
    assert scrub(text) == text


def test_a_struck_word_goes_in_any_script():
    text = "Seen by Ola Nor, 佐藤さん."
    places = {place for place, token in enumerate(tokens(text)) if token in ("Ola", "Nor", "佐", "藤")}
    assert without_tokens(text, places) == "Seen by [removed]さん."
