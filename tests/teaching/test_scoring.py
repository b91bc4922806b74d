import pytest

from medassist.analysis import Neighbour, Statement
from medassist.datasets import nih
from medassist.errors import MedAssistError
from medassist.reports.report import Sections
from medassist.teaching.progress import Progress
from medassist.teaching.reference import NIH_FINDINGS, of_library_case, of_report
from medassist.teaching.scoring import marks_for

EFFUSION = "pleural effusion"


def marks(calls, text):
    return marks_for(calls, of_report(Sections(findings=text)))


def outcomes(marks):
    return [(mark.finding, mark.outcome) for mark in marks if mark.outcome != "ruled out"]


def test_misses_come_first_and_the_most_urgent_of_them():
    text = (
        "Cardiomegaly. Mild scoliosis. Right pneumothorax. Left pleural effusion. Possible nodule. No mass."
    )
    calls = {"cardiomegaly": None, EFFUSION: "right", "fracture": None, "tortuous aorta": None}
    assert outcomes(marks(calls, text)) == [
        ("pneumothorax", "missed"),
        ("scoliosis", "missed"),
        (EFFUSION, "wrong side"),
        ("fracture", "false call"),
        ("cardiomegaly", "found"),
        ("nodule", "not scored"),
        ("tortuous aorta", "not scored"),
    ]


@pytest.mark.parametrize(
    ("text", "calls", "expected"),
    [
        ("Left effusion.", {EFFUSION: "bilateral"}, [(EFFUSION, "wrong side")]),
        ("There is an effusion.", {EFFUSION: "right"}, [(EFFUSION, "found")]),
        ("No effusion.", {EFFUSION: "right"}, [(EFFUSION, "false call")]),
        ("Left consolidation.", {"opacity": "left"}, [("consolidation", "found")]),
        ("Left consolidation.", {"opacity": "right"}, [("consolidation", "wrong side")]),
        ("Left mass. Left nodule.", {"mass": "left"}, [("nodule", "missed"), ("mass", "found")]),
        ("Left atelectasis.", {"opacity": "left"}, [("atelectasis", "missed"), ("opacity", "not scored")]),
        (
            "Left opacity, which may be atelectasis.",
            {"atelectasis": "left"},
            [("opacity", "found"), ("atelectasis", "not scored")],
        ),
        ("No scoliosis.", {"scoliosis": None}, [("scoliosis", "false call")]),
    ],
)
def test_what_counts(text, calls, expected):
    assert outcomes(marks(calls, text)) == expected


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ({"rash": None}, "not a finding"),
        ({EFFUSION: None}, "Give the side"),
        ({"cardiomegaly": "left"}, "not a side"),
    ],
)
def test_a_bad_answer_is_refused(calls, cause):
    with pytest.raises(MedAssistError, match=cause):
        marks(calls, "")


@pytest.mark.parametrize(
    ("collection", "text", "mass", "fracture"),
    [
        ("nih", "", "false call", "not scored"),
        ("roco", "Left effusion without a fracture.", "not scored", "false call"),
        ("openi", "Left effusion. Old rib fracture.", "false call", "not scored"),
        ("own", "", "not scored", "not scored"),
    ],
)
def test_a_call_is_false_only_where_the_reference_can_tell(collection, text, mass, fracture):
    stated = (Statement(EFFUSION, "left"),)
    case = Neighbour("1", 0, text, "", (), (EFFUSION,), statements=stated, collection=collection)
    got = dict(outcomes(marks_for({"mass": "left", "fracture": None}, of_library_case(case))))
    assert got == {EFFUSION: "missed", "mass": mass, "fracture": fracture}


def test_nihs_findings_are_those_that_its_labels_give():
    assert set(NIH_FINDINGS) == set(nih._FINDINGS.values())


def test_figures_are_each_users_own_and_count_first_readings_only(tmp_path):
    one, other, right = Progress(tmp_path, "one"), Progress(tmp_path, "other"), {EFFUSION: "left"}
    assert one.reveal("a", marks({}, "Left effusion.")) and not one.reveal(
        "a", marks(right, "Left effusion.")
    )
    one.reveal("shown")
    assert not one.reveal("shown", marks(right, "Left effusion."))
    one.reveal("b", marks(right, "Left effusion."))
    one.reveal("c", marks(right, "Right effusion."))
    for number in range(18):
        one.reveal(f"normal {number}", marks(right if number == 17 else {}, "The lungs are clear."))
    figures = one.figures()
    (tally,) = figures.by_finding
    assert (tally.found, tally.wrong_side, tally.present, tally.false_calls, tally.absent) == (1, 1, 3, 1, 18)
    assert tally.sensitivity_interval == pytest.approx((0.0615, 0.7923), abs=1e-4)
    assert [(block.first, block.last, block.tally.false_calls) for block in figures.blocks] == [
        (1, 20, 0),
        (21, 21, 1),
    ]
    assert other.figures().cases == 0 and other.reveal("a", marks(right, "Left effusion."))
