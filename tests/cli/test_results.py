"""What `medassist analyze` prints and writes of a scripted analysis."""

import csv
import json
from dataclasses import replace

import pytest

from medassist.cli import main
from medassist.errors import MedAssistError
from tests.ui.detailed import RATIO, SECOND, Detailed
from tests.ui.scripted import picture, write_png
from tests.worklist.samples import NOT_CHEST


@pytest.fixture
def model(tmp_path):
    return Detailed(tmp_path)


@pytest.fixture
def analyze(model, tmp_path, monkeypatch, capsys):
    def analyze_each(assistant, readers, *_):
        for read in readers:
            try:
                case = read()
            except MedAssistError as error:
                yield error
            else:
                yield case, assistant.analyze(case)

    monkeypatch.setattr("medassist.assistant.Assistant", lambda *_, **__: model)
    monkeypatch.setattr("medassist.bulk.analyze_each", analyze_each)
    monkeypatch.setattr("medassist.library.references.store_ahead", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    write_png(tmp_path / "=chest.png", picture())
    write_png(tmp_path / "knee.png", picture(NOT_CHEST))
    return lambda *words: (main(["analyze", *words]), *capsys.readouterr())


def test_json_gives_places_marks_the_ratio_and_a_second_reader(analyze, model):
    chest, knee = map(json.loads, analyze("=chest.png", "knee.png", "--each", "--json")[1].splitlines())
    findings = {each["name"]: each for each in chest["findings"]}
    place = {"side": "right", "zone": None, "severity": "large", "view": 0, "box": [0.1, 0.55, 0.4, 0.85]}
    assert findings["pleural effusion"]["places"][1] == place and findings["mass"]["places"] == []
    assert [(name, each["present"]) for name, each in findings.items() if each["needs_look"]] == [
        ("pneumothorax", False)
    ]
    assert [each["measurements"] for each in (chest, knee)] == [
        {"cardiothoracic_ratio": value} for value in (0.5, None)
    ]
    assert "second_reader" not in chest

    model.second_opinion = SECOND
    second = json.loads(analyze("=chest.png", "--json")[1])["second_reader"]
    assert (second["name"], set(second["disagreements"])) == (SECOND.reader, {"emphysema", "opacity"})


def test_the_text_and_the_export_give_them_in_words(analyze, model, tmp_path):
    model.ratio, model.second_opinion = replace(RATIO, bedside=True), SECOND
    _, out, _ = analyze("=chest.png", "--export", "txt")
    for words in (
        "pleural effusion (present): small left, large right",
        "pneumothorax (not ruled out): right",
        "Look for: pneumothorax.",
        "Cardiothoracic ratio: 0.50 (an AP view",
        "does not call opacity",
    ):
        assert words in out
    assert "Look for pneumothorax" in next(tmp_path.glob("*.txt")).read_text("utf-8")


def test_the_table_has_a_row_for_each_case_and_no_formula(analyze, tmp_path):
    status, out, _ = analyze(
        "missing.png", "=chest.png", "knee.png", "--each", "--json", "--csv", "new/all.csv"
    )
    missing, chest, knee = csv.DictReader((tmp_path / "new/all.csv").read_text("utf-8-sig").splitlines())
    assert (status, len(out.splitlines())) == (1, 3) and "missing.png" in missing["error"]
    assert (chest["files"], chest["look_for"]) == ("'=chest.png", "pneumothorax (right)")
    assert "pleural effusion (small left, large right)" in chest["present"]
    assert (chest["cardiothoracic_ratio"], chest["pneumothorax"]) == ("0.500", "0.1200")
    assert (knee["chest_radiograph"], knee["cardiothoracic_ratio"], knee["pneumothorax"]) == ("false", "", "")


def test_the_table_never_replaces_an_image(analyze, tmp_path):
    before = (tmp_path / "knee.png").read_bytes()
    status, out, err = analyze("--csv", "knee.png", "=chest.png")
    assert (status, out, (tmp_path / "knee.png").read_bytes()) == (1, "", before) and "knee.png" in err
