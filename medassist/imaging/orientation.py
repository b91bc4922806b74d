"""Putting right an image that was stored as a negative, sideways or upside down."""

from dataclasses import dataclass, replace

import numpy as np

from medassist.imaging.case import Image


@dataclass(frozen=True)
class Correction:
    quarter_turns: int = 0
    """Anticlockwise."""
    invert: bool = False

    def __bool__(self) -> bool:
        return bool(self.quarter_turns or self.invert)

    @property
    def fault(self) -> str:
        turned = ("", "sideways", "upside down", "sideways")[self.quarter_turns]
        return " and ".join(filter(None, ("a negative" if self.invert else "", turned)))

    def apply(self, image: Image) -> Image:
        pixels = np.rot90(1 - image.pixels if self.invert else image.pixels, self.quarter_turns)
        header = image.header
        if header.spacing and self.quarter_turns % 2:
            turned = replace(header.spacing, row_mm=header.spacing.column_mm, column_mm=header.spacing.row_mm)
            header = replace(header, spacing=turned)
        if self.quarter_turns % 2:
            header = replace(header, pixel_aspect=1 / header.pixel_aspect)
        overlay = None if image.overlay is None else np.rot90(image.overlay, self.quarter_turns)
        return replace(image, pixels=np.ascontiguousarray(pixels, np.float32), header=header, overlay=overlay)
