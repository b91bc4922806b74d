"""How long and how large to train."""

from dataclasses import dataclass

from medassist.training.loop import Schedule
from medassist.training.student import StudentRecipe
from medassist.training.teacher import TeacherRecipe


@dataclass(frozen=True)
class Recipe:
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
RECIPES = {
    "cpu": Recipe(
        (TeacherRecipe("timm/resnet18.a1_in1k", 160, Schedule(6, 1.5e-3), batch_size=32),),
        StudentRecipe(128, Schedule(9, 2e-3), batch_size=24),
        _CAPTIONER,
        views_per_epoch=6000,
        refinement=StudentRecipe(160, Schedule(7, 1e-3), batch_size=24, label_weight=0.6, frozen_layers=6),
    ),
    "gpu": Recipe(
        (
            TeacherRecipe("facebook/dinov2-base", 224, Schedule(8, 6e-5)),
            TeacherRecipe("facebook/dinov2-small", 224, Schedule(12, 1e-4)),
            TeacherRecipe("microsoft/resnet-50", 224, Schedule(12, 1e-3)),
        ),
        StudentRecipe(192, Schedule(40, 3e-3), batch_size=192),
        _CAPTIONER,
    ),
}
