"""A DICOM file, from its stream to what is displayed."""

from typing import BinaryIO

import numpy as np
from pydicom import Dataset

from medassist.imaging.case import Pixels
from medassist.imaging.dicom.colour import colour_to_grey, palette_to_grey
from medassist.imaging.dicom.display import displayed
from medassist.imaging.dicom.frames import first_frame
from medassist.imaging.dicom.header import header_of, header_warnings
from medassist.imaging.dicom.parsing import parse
from medassist.imaging.limits import Limits

_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_OVERLAY_ORIGIN, _OVERLAY_DATA = 0x0050, 0x3000


class DicomFile:
    def __init__(self, stream: BinaryIO, limits: Limits) -> None:
        self._parsed = parse(stream, limits)
        self.rows, self.columns = self._parsed.rows, self._parsed.columns
        self.header = header_of(self._parsed.dataset)

    def decode(self, smallest_side: int | None) -> tuple[Pixels, list[str]]:
        dataset = self._parsed.dataset
        notes = header_warnings(dataset)
        if self._parsed.frames > 1:
            notes.append(f"The file holds {self._parsed.frames} frames; only the first is read.")
        overlays = [
            group
            for group in _OVERLAY_GROUPS
            if (group, _OVERLAY_DATA) in dataset and dataset[group, _OVERLAY_DATA].value
        ]
        samples, photometric = first_frame(self._parsed, None if overlays else smallest_side, notes)
        if samples.ndim == 3:
            pixels = colour_to_grey(dataset, samples, photometric)
        elif photometric == "PALETTE COLOR":
            pixels = palette_to_grey(dataset, samples)
        else:
            pixels = displayed(dataset, samples, notes)
        for group in overlays:
            try:
                _draw_overlay(dataset, group, pixels)
            except (AttributeError, KeyError, TypeError, ValueError):
                notes.append("An overlay, which may hold a side marker, is damaged and is not shown.")
        return pixels, notes


def _draw_overlay(dataset: Dataset, group: int, pixels: Pixels) -> None:
    """Some equipment puts the side marker in an overlay."""
    plane = dataset.overlay_array(group)
    plane = plane[0] if plane.ndim == 3 else plane
    top, left = (origin - 1 for origin in dataset[group, _OVERLAY_ORIGIN].value)
    covered = pixels[max(top, 0) :, max(left, 0) :]
    plane = plane[max(-top, 0) :, max(-left, 0) :][: covered.shape[0], : covered.shape[1]]
    np.putmask(covered[: plane.shape[0], : plane.shape[1]], plane, 1)
