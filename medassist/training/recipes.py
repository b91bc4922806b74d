"""How long and how large to train."""

from dataclasses import dataclass, replace
from pathlib import Path

from medassist.locations import CHECKPOINTS
from medassist.training.loop import Schedule
from medassist.training.stages import Stage
from medassist.training.student import StudentRecipe
from medassist.training.teacher import TeacherRecipe


@dataclass(frozen=True)
class StagedRecipe:
    """Fine-tunes a pretrained DenseNet, with its maps and outlines."""

    stages: tuple[Stage, ...]
    captioner: Schedule
    start: Path | None = None
    """A checkpoint to carry on from, in place of ImageNet's weights."""
    altered_views: int = 900
    """Of each kind, for the checks on the input."""

    @property
    def size(self) -> int:
        return self.stages[-1].size


@dataclass(frozen=True)
class Recipe:
    """Distils teachers into a DenseNet that starts from random weights. It learns no outlines or places."""

    teachers: tuple[TeacherRecipe, ...]
    student: StudentRecipe
    captioner: Schedule
    views_per_epoch: int | None = None
    """None for all of them."""
    refinement: StudentRecipe | None = None
    """A last stage of the encoder, on larger images."""

    @property
    def size(self) -> int:
        return (self.refinement or self.student).size

    @property
    def largest_size(self) -> int:
        return max([self.student.size, self.size, *(teacher.size for teacher in self.teachers)])


_CAPTIONER = Schedule(epochs=6, rate=4e-3)
_CLIP = 10.0
_LAST = Stage(
    256,
    Schedule(10, 2.4e-4, warm_up=0.02, last_share=0, clip=_CLIP),
    2400,
    24,
    lesion_films=800,
    outpatient_prior=0.7,
)
RECIPES: dict[str, StagedRecipe | Recipe] = {
    "cpu": StagedRecipe(
        (
            Stage(192, Schedule(3, 5e-4, warm_up=0.16, last_share=0.9, clip=_CLIP), 3200, 32),
            Stage(
                256, Schedule(9, 4e-4, warm_up=0.03, last_share=0.6, clip=_CLIP), 3000, 24, lesion_films=800
            ),
            _LAST,
        ),
        _CAPTIONER,
    ),
    # Epochs are seeded by their number, so one of another length is needed to draw other views.
    "continue": StagedRecipe((replace(_LAST, views_per_epoch=4560),), _CAPTIONER, start=CHECKPOINTS),
    "gpu": StagedRecipe(
        (
            Stage(256, Schedule(3, 4e-4, last_share=1, clip=_CLIP), 16_000, 64, freeze_lower=False),
            Stage(
                256,
                Schedule(20, 4e-4, last_share=0, clip=_CLIP),
                16_000,
                64,
                False,
                1500,
                outpatient_prior=0.7,
            ),
        ),
        _CAPTIONER,
        altered_views=4000,
    ),
    "distilled": Recipe(
        (TeacherRecipe("timm/resnet18.a1_in1k", 160, Schedule(6, 1.5e-3), batch_size=32),),
        StudentRecipe(128, Schedule(9, 2e-3), batch_size=24),
        _CAPTIONER,
        views_per_epoch=6000,
        refinement=StudentRecipe(160, Schedule(7, 1e-3), batch_size=24, label_weight=0.6, frozen_layers=6),
    ),
}
