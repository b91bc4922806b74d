"""From the collections to a checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

import torch
from torch import Tensor

from medassist.datasets.record import Record
from medassist.errors import MedAssistError
from medassist.models.checkpoint import LABELS, Calibration, Checkpoint, Settings
from medassist.models.embedding import Appearance
from medassist.models.tagger import probabilities
from medassist.models.vision import Vision
from medassist.training.calibration import calibrate
from medassist.training.captioning import train_captioner
from medassist.training.encoding import train_encoder
from medassist.training.gate import gate_limits
from medassist.training.recipes import Recipe
from medassist.training.studies import Study, look_at

# Of the other collections, one training image in this many is enough to learn what chests look like.
_APPEARANCE_STEP = 6


def train(records: Sequence[Record], recipe: Recipe, work: Path, device: torch.device) -> Checkpoint:
    """Resumes from `work`, where each recipe and set of records has a folder of its own."""
    records = [record for record in records if record.split in ("train", "val") and record.paths]
    for collection, split in (("openi", "train"), ("openi", "val"), ("not-chest", "train")):
        if not any((record.collection, record.split) == (collection, split) for record in records):
            raise MedAssistError(f"Training needs the images of {collection}'s {split} split. See --data.")
    work /= sha256(repr((recipe, [record.id for record in records])).encode()).hexdigest()[:12]
    encoder = as_shipped(train_encoder(records, recipe, work, device).state_dict())
    vision = Vision(encoder, device, precise=True)
    return assemble(encoder, look_at(needed(records), vision, recipe.size, work / "images"), recipe, work)


def needed(records: Sequence[Record]) -> list[Record]:
    """The records that the stages after the encoder read."""
    return [
        record
        for number, record in enumerate(records)
        if record.split == "val" or record.collection == "openi" or number % _APPEARANCE_STEP == 0
    ]


def assemble(
    encoder: Mapping[str, Tensor], studies: Sequence[Study], recipe: Recipe, work: Path
) -> Checkpoint:
    """Trains the captioner on the frozen encoder, and makes every choice that rests on `val`."""

    def part(split: str, *collections: str) -> list[Study]:
        return [
            each for each in studies if each.record.split == split and each.record.collection in collections
        ]

    library, chests = part("train", "openi"), ("openi", "nih", "roco")
    pooled = torch.stack([sight.pooled for study in part("train", *chests) for sight in study.sights])
    appearance = Appearance(
        **{name: value.half().float() for name, value in asdict(Appearance.of(pooled)).items()}
    )
    calibrations = calibrate(library, part("val", "openi"), part("val", "nih"))
    captioner = train_captioner(
        [study.record for study in library],
        {study.record.id: study.main.features for study in library},
        recipe.captioner,
        work / "captioner.safetensors",
    )
    settings = Settings(
        recipe.size,
        LABELS,
        calibrations,
        *gate_limits(part("val", *chests), appearance),
        captioner.words[1:],
        captioner.cues[1:],
    )
    parts = {"encoder": encoder, "captioner": captioner.state_dict(), "appearance": asdict(appearance)}
    weights = {f"{prefix}.{name}": value for prefix, own in parts.items() for name, value in own.items()}
    return Checkpoint(settings, weights, library_embeddings(library, appearance, calibrations))


def library_embeddings(
    studies: Sequence[Study], appearance: Appearance, calibrations: Mapping[str, Calibration]
) -> dict[str, Tensor]:
    return {
        study.record.id: torch.from_numpy(
            appearance.embed(study.sights, probabilities(study.logits, calibrations))
        )
        for study in studies
    }


def as_shipped(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rounded now, so that thresholds fit the stored weights, and without the training-only labels."""
    return {
        name: (value[: len(LABELS)] if name.startswith("tagger.") else value).detach().half().float().cpu()
        for name, value in state.items()
        if value.is_floating_point()
    }
