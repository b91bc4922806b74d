import pytest

from medassist.analysis import Override
from medassist.reports.checks import check_report
from medassist.reports.report import Sections


def check(findings, impression="See above.", confirmed=None):
    return check_report(Sections(findings=findings, impression=impression), confirmed or {})


@pytest.mark.parametrize(
    ("findings", "impression"),
    [
        ("Normal heart size. Lungs are clear. No effusion or pneumothorax.", "No acute disease."),
        ("Small left effusion. No right effusion.", "Left pleural effusion."),
        ("Small left effusion. No large effusion.", "Small effusion."),
        ("Old left rib fracture. No acute fracture.", "No acute cardiopulmonary abnormality."),
        ("Right upper lobe nodule. No other nodules.", "Right nodule."),
        ("Right upper lobe nodule. No nodule elsewhere.", "Right nodule."),
        ("Left basilar atelectasis. Otherwise the lungs are clear.", "Left atelectasis."),
        ("Right nodule. Otherwise the lungs are clear.", "Right nodule."),
        ("The lungs are clear. There is a mediastinal mass.", "See above."),
        ("Right upper lobe opacity. No lower lobe opacity.", "Right pneumonia."),
        ("Large left effusion. Trace right effusion.", "Large left effusion."),
        ("Left effusion. Right effusion.", "Bilateral effusions."),
        ("Left lower lobe consolidation. Right basilar infiltrate.", "Bibasilar airspace disease."),
        ("Opacity obscures the right heart border.", "Left ventricular prominence."),
        ("Mild cardiomegaly.", "No acute cardiopulmonary disease."),
        ("A nodule measures <5 mm and >3 mm.", "Nodule, of what cause?"),
    ],
)
def test_a_consistent_report_gets_no_warning(findings, impression):
    assert check(findings, impression) == []


@pytest.mark.parametrize(
    ("findings", "impression", "finding"),
    [
        ("No pneumothorax.", "Small right pneumothorax.", "pneumothorax"),
        ("The heart is enlarged. Normal heart size.", "See above.", "cardiomegaly"),
        ("Lungs are clear.", "Right lower lobe consolidation.", "consolidation"),
        ("The lungs are clear. There is a right upper lobe mass.", "See above.", "mass"),
        ("The lungs are clear. Right nodule.", "See above.", "nodule"),
        ("No left effusion.", "Bilateral effusions.", "pleural effusion"),
        ("No acute fracture.", "Acute left rib fracture.", "fracture"),
        ("No acute fracture or pneumothorax.", "Pneumothorax.", "pneumothorax"),
        ("No pneumothorax or other abnormality.", "Possible pneumothorax.", "pneumothorax"),
        ("Large right pneumothorax.", "1. No acute cardiopulmonary abnormality.", "pneumothorax"),
        ("Severe cardiomegaly.", "Normal chest radiograph.", "cardiomegaly"),
    ],
)
def test_a_report_that_contradicts_itself(findings, impression, finding):
    (warning,) = check(findings, impression)
    assert warning.startswith(f"The report contradicts itself on {finding}: “")


@pytest.mark.parametrize(
    ("findings", "override", "warning"),
    [
        (
            "No effusion.",
            Override(True),
            "You confirmed pleural effusion, but the report says “No effusion.”",
        ),
        ("Lungs are clear.", Override(True), "You confirmed pleural effusion, but the report does not state"),
        ("Possible effusion.", Override(False), "You rejected pleural effusion, but the report says “Poss"),
        ("Right effusion.", Override(True, "left"), "You set pleural effusion to left, but the report says"),
        ("Left effusion.", Override(True, "bilateral"), "You set pleural effusion to bilateral"),
        ("Large effusion.", Override(True, severity="small"), "You set pleural effusion to small"),
    ],
)
def test_a_report_that_contradicts_the_clinician(findings, override, warning):
    (given,) = check(findings, confirmed={"pleural effusion": override})
    assert given.startswith(warning)


@pytest.mark.parametrize(
    ("findings", "override"),
    [
        ("No effusion.", Override(False)),
        ("Lungs are clear.", Override(False)),
        ("An effusion is present.", Override(True, "left", severity="small")),
        ("Left effusion. No right effusion.", Override(True, "left")),
        ("Left effusion. Right effusion.", Override(True, "bilateral")),
    ],
)
def test_a_report_that_agrees_with_the_clinician(findings, override):
    assert check(findings, confirmed={"pleural effusion": override}) == []


@pytest.mark.parametrize(
    ("findings", "impression", "there", "here"),
    [
        ("Small left effusion.", "Right pleural effusion.", "left", "right"),
        ("Left effusion. Right basilar atelectasis.", "Right effusion.", "left", "right"),
        ("Right lower lobe opacity. Left effusion.", "Left lower lobe pneumonia.", "right", "left"),
        ("Left effusion.", "Bilateral effusions.", "left", "bilateral"),
        ("Bilateral effusions.", "Right effusion.", "bilateral", "right"),
        ("Lytic lesion of the left clavicle.", "Right clavicle lesion.", "left", "right"),
    ],
)
def test_left_and_right_differ(findings, impression, there, here):
    (warning,) = check(findings, impression)
    assert warning.startswith("Left and right differ")
    assert warning.endswith(f"{there}, and the Impression says {here}.")


@pytest.mark.parametrize("impression", ["", " \n", "."])
def test_an_empty_impression(impression):
    assert check("Lungs are clear.", impression) == ["The Impression is empty."]


@pytest.mark.parametrize("section", ["indication", "comparison", "technique", "findings", "impression"])
def test_placeholders_in_any_section(section):
    for placeholder in ("XXXX", "[size]", "[]", "{{date}}", "<side>", "___", "***", "???", "TODO"):
        sections = Sections(**{"impression": "See above.", section: f"It is {placeholder} here."})
        expected = f"A placeholder is left in the {section.capitalize()}: “{placeholder}”"
        assert check_report(sections, {}) == [expected]
