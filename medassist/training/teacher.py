"""A pretrained image model, fine-tuned as a tagger, from which the DenseNet then learns."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from medassist.errors import MedAssistError
from medassist.training.augment import resized, vary_tone
from medassist.training.examples import Examples, TaggingLoss
from medassist.training.images import ImageSet
from medassist.training.loop import Schedule, fit
from medassist.training.validation import core_auroc, view_logits

_HEAD_RATE = 1e-3
_LAYER_DECAY = 0.85


@dataclass(frozen=True)
class TeacherRecipe:
    model: str
    """A name on the Hugging Face hub, or a folder."""
    size: int
    schedule: Schedule
    batch_size: int = 96


class Teacher(nn.Module):
    def __init__(self, recipe: TeacherRecipe, labels: int, grid: int) -> None:
        super().__init__()
        self.size, self.grid = recipe.size, grid
        self.backbone = _pretrained(recipe.model)
        with torch.no_grad():
            self.width = self(torch.zeros(1, 1, self.size, self.size)).shape[1]
        self.tagger = nn.Conv2d(self.width, labels, kernel_size=1)
        nn.init.zeros_(self.tagger.weight)

    def forward(self, grey: Tensor) -> Tensor:
        """Feature maps on the student's grid."""
        grey = resized(grey, self.size)
        colour = ((grey - 0.45) / 0.226).expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        features = self.backbone(pixel_values=colour).last_hidden_state
        if features.ndim == 3:
            side = self.size // self.backbone.config.patch_size
            features = features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        return adaptive_avg_pool2d(features, self.grid)


def train_teacher(
    recipe: TeacherRecipe, examples: Examples, val: ImageSet, grid: int, state_file: Path
) -> Teacher:
    teacher = Teacher(recipe, len(examples.names), grid)
    tagging = TaggingLoss(examples)
    model = nn.ModuleDict({"teacher": teacher, "loss": tagging})
    model.to(examples.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    layers = getattr(teacher.backbone.config, "num_hidden_layers", 0)

    def loss_of(rows: Tensor) -> Tensor:
        batch = examples.draw(rows)
        return tagging(teacher.tagger(teacher(vary_tone(batch.images))), batch)

    def rate_scale(name: str) -> float:
        """A transformer's early layers are changed least."""
        if "backbone" not in name:
            return _HEAD_RATE / recipe.schedule.rate
        layer = re.search(r"\.layer\.(\d+)\.", name)
        return _LAYER_DECAY ** (layers - 1 - int(layer[1]) if layer else layers * ("embeddings" in name))

    def validate() -> float:
        return core_auroc(view_logits(lambda grey: teacher.tagger(teacher(grey)), val, examples.device), val)

    fit(
        model,
        lambda _: examples.shuffled(recipe.batch_size),
        loss_of,
        recipe.schedule,
        state_file,
        rate_scale,
        validate,
    )
    return teacher.requires_grad_(False)


def _pretrained(name: str) -> Any:
    try:
        from transformers import AutoConfig, AutoModel
    except ImportError as error:
        raise MedAssistError("Training needs the extra `train`: pip install '.[train]'") from error
    config = AutoConfig.from_pretrained(name)
    config.drop_path_rate = 0.1
    return AutoModel.from_pretrained(name, config=config, dtype=torch.float32, use_safetensors=True)
