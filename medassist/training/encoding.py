"""The long part of training: the teachers, then the encoder."""

from collections.abc import Sequence
from pathlib import Path

import torch

from medassist.datasets.record import Record
from medassist.findings.vocabulary import CORE_FINDINGS
from medassist.models.encoder import STRIDE, Encoder
from medassist.training.examples import Examples
from medassist.training.images import ImageSet, load_images
from medassist.training.recipes import Recipe
from medassist.training.state import trained_weights
from medassist.training.student import train_student
from medassist.training.targets import label_names
from medassist.training.teacher import train_teacher


def train_encoder(records: Sequence[Record], recipe: Recipe, work: Path, device: torch.device) -> Encoder:
    def images(chosen: Sequence[Record]) -> ImageSet:
        return load_images(chosen, recipe.largest_size, work / "images", device)

    train = [record for record in records if record.split == "train"]
    chests = [record for record in train if record.collection != "not-chest"]
    others = images([record for record in train if record.collection == "not-chest"])
    val = images([record for record in records if record.split == "val" and _shows_progress(record)])
    examples = Examples(images(chests), label_names(chests), device, recipe.views_per_epoch)
    grid = recipe.student.size // STRIDE
    teachers = [
        train_teacher(teacher, examples, val, grid, work / f"teacher-{number}.safetensors")
        for number, teacher in enumerate(recipe.teachers, start=1)
    ]
    first = work / "encoder.safetensors"
    encoder = train_student(recipe.student, teachers, examples, others, val, first)
    if recipe.refinement is None:
        return encoder
    for teacher in teachers:
        teacher.grid = recipe.size // STRIDE
    # Pneumothorax is too fine to learn from the first stage's small images.
    stressed = (*CORE_FINDINGS, "pneumothorax")
    examples = Examples(examples.images, examples.names, device, recipe.views_per_epoch, stressed)
    last = work / "refined.safetensors"
    return train_student(recipe.refinement, teachers, examples, others, val, last, trained_weights(first))


def _shows_progress(record: Record) -> bool:
    return set(CORE_FINDINGS) <= set(record.labels) and record.collection != "roco"
