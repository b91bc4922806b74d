import csv
from itertools import groupby

import pytest
import torch
from safetensors.torch import load_file

from medassist import Assistant, MedAssistError
from medassist.cli import main
from medassist.datasets.collections import read_collections
from medassist.evaluation.run import evaluate
from medassist.locations import CHECKPOINTS
from medassist.models.checkpoint import load_checkpoint, save_checkpoint
from medassist.training.loop import Schedule
from medassist.training.pipeline import train
from medassist.training.recipes import Recipe, StagedRecipe
from medassist.training.stages import Stage
from medassist.training.student import StudentRecipe
from medassist.training.teacher import TeacherRecipe
from tests.models.test_vision import gpu


@pytest.fixture(scope="module")
def few_records(collections):
    def part(record):
        return record.collection, record.split

    records = sorted((record for record in read_collections(collections) if record.paths), key=part)
    return [
        record
        for (name, _), own in groupby(records, part)
        for record in list(own)[: 40 if name == "openi" else 12]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
def test_a_tiny_distillation_learns_and_gives_a_checkpoint_that_can_be_scored(
    few_records, collections, tmp_path, device
):
    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig(hidden_sizes=[16, 32], depths=[1, 1], layer_type="basic")).save_pretrained(
        tmp_path / "teacher"
    )
    teacher = TeacherRecipe(str(tmp_path / "teacher"), 64, Schedule(1, 1e-3), 16)
    recipe = Recipe(
        (teacher,),
        StudentRecipe(64, Schedule(4, 2e-3), 16),
        Schedule(3, 4e-3),
        80,
        StudentRecipe(96, Schedule(1, 1e-4), 16, frozen_layers=6),
    )
    checkpoint = train(few_records, recipe, tmp_path / "work", torch.device(device))
    for stage in ("encoder", "captioner"):
        losses = load_file(next(tmp_path.glob(f"work/*/{stage}.safetensors")))["losses"]
        assert losses[-1] < losses[0]
    first, last = (
        load_file(next(tmp_path.glob(f"work/*/{stage}.safetensors"))) for stage in ("encoder", "refined")
    )
    for layer, frozen in (("norm0.running_mean", True), ("conv0.weight", True), ("norm5.weight", False)):
        name = f"model/encoder.features.{layer}"
        assert torch.equal(first[name], last[name]) == frozen
    assert checkpoint.settings.size == 96
    trained_on = {
        record.id for record in few_records if (record.collection, record.split) == ("openi", "train")
    }
    assert set(checkpoint.embeddings) == trained_on

    save_checkpoint(checkpoint, tmp_path / "model")
    assistant = Assistant(tmp_path / "home", collections, device, tmp_path / "model")
    evaluate(assistant, few_records, "val", tmp_path / "figures")
    with (tmp_path / "figures" / "figures.csv").open(encoding="utf-8") as file:
        values = {row["row"]: row["value"] for row in csv.DictReader(file)}
    assert float(values["Share that agree with the findings shown"]) == 1
    assert (tmp_path / "figures" / "roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
def test_a_further_stage_gives_a_checkpoint_with_outlines_and_places(
    few_records, collections, tmp_path, device
):
    stage = Stage(128, Schedule(1, 1e-4), 48, 12, lesion_films=12)
    recipe = StagedRecipe((stage,), Schedule(2, 4e-3), CHECKPOINTS, altered_views=16)
    checkpoint = train(few_records, recipe, tmp_path / "work", torch.device(device))
    shipped = load_checkpoint(CHECKPOINTS).weights
    for layer, frozen in (("features.conv0", True), ("features.norm5", False), ("heads.neck.mix", False)):
        name = f"encoder.{layer}.weight"
        assert torch.equal(checkpoint.weights[name].half(), shipped[name]) == frozen

    save_checkpoint(checkpoint, tmp_path / "model")
    assistant = Assistant(tmp_path / "home", collections, device, tmp_path / "model")
    scored = [record for record in few_records if record.collection != "openi" or int(record.id[3:]) % 3 == 0]
    values = {each.row: each.value for each in evaluate(assistant, scored, "val", tmp_path / "figures")}
    assert checkpoint.settings.sides and values["Dice of the lungs"] > 0.5
    losses = load_file(next(tmp_path.glob("work/*/retriever.safetensors")))["losses"]
    assert (
        losses[-1] < losses[0]
        and set(checkpoint.regions) <= set(checkpoint.embeddings)
        and checkpoint.regions
    )


def test_training_and_scoring_without_images_say_what_is_missing(capsys, tmp_path):
    with pytest.raises(MedAssistError, match="images of openi"):
        train([], None, tmp_path, torch.device("cpu"))
    assert main(["evaluate"]) == 1
    assert "medassist data fetch openi" in capsys.readouterr().err
