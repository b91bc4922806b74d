"""Overlay planes, in which equipment puts a side marker, and sometimes the patient's name."""

import numpy as np
import PIL.Image
from pydicom import Dataset

from medassist.imaging.case import Mask

_GROUPS = range(0x6000, 0x6020, 2)
_ORIGIN, _DATA = 0x0050, 0x3000


def overlay_of(dataset: Dataset, shape: tuple[int, int], notes: list[str]) -> Mask | None:
    """All planes as one, over an image of this shape."""
    groups = [group for group in _GROUPS if (group, _DATA) in dataset and dataset[group, _DATA].value]
    if not groups:
        return None
    overlay = np.zeros(shape, bool)
    for group in groups:
        try:
            _add_plane(dataset, group, overlay)
        except (AttributeError, KeyError, TypeError, ValueError):
            notes.append("An overlay, which may hold a side marker, is damaged and is not shown.")
    return overlay if overlay.any() else None


def shrunk(overlay: Mask, shape: tuple[int, ...]) -> Mask:
    """Keeps the thinnest line."""
    picture = PIL.Image.fromarray(overlay.astype(np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), PIL.Image.Resampling.BOX)) > 0


def _add_plane(dataset: Dataset, group: int, overlay: Mask) -> None:
    plane = dataset.overlay_array(group)
    plane = plane[0] if plane.ndim == 3 else plane
    top, left = (origin - 1 for origin in dataset[group, _ORIGIN].value)
    covered = overlay[max(top, 0) :, max(left, 0) :]
    plane = plane[max(-top, 0) :, max(-left, 0) :][: covered.shape[0], : covered.shape[1]]
    covered[: plane.shape[0], : plane.shape[1]] |= plane.astype(bool)
