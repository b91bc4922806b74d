"""A checkpoint's parts, loaded and ready."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from medassist.analysis import ViewCheck
from medassist.findings.vocabulary import FINDINGS
from medassist.imaging.case import Image
from medassist.imaging.orientation import Correction
from medassist.models.captioner import Captioner
from medassist.models.checkpoint import Checkpoint
from medassist.models.checks import check_view, needed_correction
from medassist.models.embedding import Appearance
from medassist.models.encoder import STRIDE
from medassist.models.preprocess import ModelInput, prepare
from medassist.models.tagger import Floats, by_projection, probabilities, projection_logits
from medassist.models.vision import Sight, Vision


@dataclass(frozen=True, eq=False)
class SeenView:
    check: ViewCheck
    sight: Sight
    crop: tuple[float, float, float, float]
    """Like `sight`, it is of the view after the check's correction."""


class Model:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, precise: bool = False) -> None:
        self.settings, self.version = checkpoint.settings, checkpoint.version
        self.vision = Vision(checkpoint.part("encoder"), device, precise)
        self.appearance = Appearance(
            **{name: value.float() for name, value in checkpoint.part("appearance").items()}
        )
        # The decoder stays on the CPU: its steps are tiny, and no word then waits for a GPU.
        self.captioner = Captioner(
            self.settings.words, self.settings.cues, (self.settings.size // STRIDE) ** 2
        )
        self.captioner.load_state_dict(checkpoint.part("captioner"))
        self.captioner.eval().requires_grad_(False)

    def prepare(self, image: Image) -> ModelInput:
        return prepare(image.pixels, self.settings.size)

    def look(self, images: Sequence[Image], inputs: Sequence[ModelInput] | None = None) -> list[SeenView]:
        """`inputs` are the images after `prepare`, for a caller that has done that ahead."""
        inputs = inputs or [self.prepare(image) for image in images]
        sights = self.vision.see(torch.from_numpy(np.stack([each.grey for each in inputs])))
        return list(map(self._checked, images, inputs, sights))

    def summarise(self, views: Sequence[SeenView], used: Sequence[bool]) -> dict[str, Floats]:
        """All that drafting, searching and heat maps need of a case."""
        sights = [view.sight for view, use in zip(views, used, strict=True) if use]
        logits, main = projection_logits(sights), by_projection(sights)[0][0]
        return {
            "logits": logits,
            "embedding": self.appearance.embed(sights, probabilities(logits, self.settings.calibrations)),
            "memory": self.captioner.remember(main.features.float()).numpy(),
            "main_view": np.array([[view.sight for view in views].index(main)], np.float32),
            "maps": np.stack([view.sight.maps[: len(FINDINGS)].numpy() for view in views]),
            "crops": np.array([view.crop for view in views], np.float32),
            "turns": np.array([view.check.correction.quarter_turns for view in views], np.float32),
        }

    def embed(self, views: Sequence[SeenView]) -> Floats:
        chests = [view.check.chest_radiograph for view in views]
        return self.summarise(views, chests if any(chests) else [True] * len(views))["embedding"]

    def _checked(self, image: Image, given: ModelInput, sight: Sight) -> SeenView:
        if correction := needed_correction(sight):
            corrected = self.prepare(correction.apply(image))
            (second,) = self.vision.see(torch.from_numpy(corrected.grey)[None])
            check = check_view(second, correction, self.appearance, self.settings)
            # A correction counts only if it leaves an upright chest.
            if check.chest_radiograph and not needed_correction(second):
                return SeenView(check, second, corrected.crop)
        return SeenView(check_view(sight, Correction(), self.appearance, self.settings), sight, given.crop)
