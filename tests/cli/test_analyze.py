import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from medassist.cli import main
from medassist.findings.vocabulary import FINDINGS
from medassist.imaging.untagged import MAY_BE_SEVERAL


@pytest.fixture
def analyze(assistant, capsys):
    def analyze(*words):
        status = main(["analyze", "--home", str(assistant.home), *map(str, words)])
        return status, *capsys.readouterr()

    return analyze


def test_each_case_gets_a_line_in_order_and_a_bad_one_stops_no_other(analyze, chest_dicom, tmp_path):
    blank, empty, cut = tmp_path / "blank.png", tmp_path / "empty.dcm", tmp_path / "cut.dcm"
    PIL.Image.fromarray(np.zeros((99, 99), np.uint8)).save(blank)
    empty.touch()
    cut.write_bytes(chest_dicom.read_bytes()[:100_000])
    paths = [empty, chest_dicom, blank, cut, tmp_path / "missing.png"] * 2
    status, out, err = analyze(*paths, "--each", "--json", "-k", 3)
    lines = list(map(json.loads, out.splitlines()))
    assert status == 1 and [line["files"] for line in lines] == [[str(path)] for path in paths]
    for index in (0, 3, 4):
        assert paths[index].name in lines[index]["error"] and paths[index].name in err
    chest, refused = lines[6:8]
    assert [each["name"] for each in chest["findings"]] == list(FINDINGS) and len(chest["neighbours"]) == 3
    assert [refused[key] for key in ("chest_radiograph", "findings", "draft", "neighbours")] == [
        False,
        [],
        None,
        [],
    ]


def test_a_folder_of_several_studies_is_one_line_with_a_warning(analyze, chest, tmp_path):
    for name in ("a_pa.png", "b_pa.png"):
        PIL.Image.fromarray((chest.pixels[::4, ::4] * 255).astype(np.uint8)).save(tmp_path / name)
    status, out, err = analyze(tmp_path, "--each", "--json")
    assert status == 0 and MAY_BE_SEVERAL in json.loads(out)["warnings"] and MAY_BE_SEVERAL in err


def test_overrides_reach_the_draft_and_the_export(analyze, assistant, chest_dicom, tmp_path):
    words = (
        "--accept",
        "pleural_effusion",
        "--reject",
        "cardiomegaly",
        "--export",
        "txt",
        "--out",
        tmp_path / "new",
    )
    status, out, _ = analyze(chest_dicom, "--json", *words)
    result, (export,) = json.loads(out), (tmp_path / "new").iterdir()
    present = {each["name"] for each in result["findings"] if each["present"]}
    assert status == 0 and "pleural effusion" in present and "cardiomegaly" not in present
    text = " ".join(export.read_text("utf-8").split())
    assert result["draft"]["findings"] in text and assistant.model_version in text
    assert "not a medical device" in text


def test_a_files_name_cannot_steer_the_terminal(analyze, chest_dicom, tmp_path):
    path = tmp_path / "a\x1b[2J.dcm"
    path.write_bytes(chest_dicom.read_bytes())
    status, out, _ = analyze(path)
    assert status == 0 and "Impression: " in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--accept", "mass", "--reject", "Mass"], "both"),
        (["--accept", "flu"], "not a finding"),
        (["-k", "-1"], "-k must"),
        (["--out", "x"], "--export"),
    ],
)
def test_wrong_options_are_named(analyze, words, cause):
    status, out, err = analyze("a.png", *words)
    assert (status, out) == (1, "") and cause in err


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "medassist", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "analyze" in result.stdout and "torch" not in result.stderr
