"""Stored grey values to brightness: modality transform, window or VOI LUT, then polarity (PS3.3, C.11)."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from pydicom import Dataset

from medassist.imaging.case import Pixels
from medassist.imaging.dicom.bits import padding_of, stored_values
from medassist.imaging.dicom.lookup import Lut, luts_in
from medassist.imaging.dicom.tags import for_first_frame, number, numbers, text
from medassist.imaging.dicom.tags import values as tag_values
from medassist.imaging.errors import ImageError
from medassist.imaging.levels import Samples, look_up, stretched

Transform = Callable[[Samples], Samples]

_SAMPLE_SIDE = 200
_LEAST_SHOWN = 0.01
_LEAST_CONTRAST = 0.02


def displayed(dataset: Dataset, words: Samples, notes: list[str]) -> Pixels:
    stored = stored_values(dataset, words, notes)
    if stored.dtype.kind == "f" and not np.isfinite(stored).all():
        raise ImageError("the image holds values that are not numbers.")
    brightness = _brightness(dataset, stored, notes)
    if stored.itemsize > 2:
        return brightness(stored)
    # Every step is done once for each possible value, and the image itself is touched once.
    every_value = np.arange(256**stored.itemsize, dtype=f"u{stored.itemsize}").view(stored.dtype)
    return look_up(brightness(every_value), stored)


def _brightness(dataset: Dataset, stored: Samples, notes: list[str]) -> Callable[[Samples], Pixels]:
    modality = _modality_transform(dataset)
    is_padding = padding_of(dataset)
    step = max(1, min(stored.shape) // _SAMPLE_SIDE)
    sample = stored[::step, ::step].ravel()
    if is_padding and not is_padding(sample).all():
        sample = sample[~is_padding(sample)]
    else:
        is_padding = None
    sample = modality(sample)
    offered = list(_voi_transforms(dataset, signed_input=bool(sample.min() < 0)))
    voi = next((voi for voi in offered if _shows(voi, sample)), None)
    if offered and voi is not offered[0]:
        instead = "another of its windows" if voi else "the full range of its values"
        notes.append(f"The file's window misses its pixels, so the image is shown with {instead}.")
    if not offered and _has_voi_lut(dataset):
        notes.append(
            "The file's lookup table is damaged, so the image is shown with the full range of its values."
        )
    inverted = _inverted(dataset, notes)
    blanked = None
    if voi is None:
        image = stored[~is_padding(stored)] if is_padding else stored
        low, high = image.min(), image.max()
        reached = modality(image if isinstance(modality, Lut) else np.array([low, high]))
        voi = partial(stretched, low=reached.min(), high=reached.max())
        if is_padding:
            blanked = low, high

    def brightness(values: Samples) -> Pixels:
        shown = voi(modality(values)).astype(np.float32, copy=False)
        shown = 1 - shown if inverted else shown
        if blanked:
            shown[(values < blanked[0]) | (values > blanked[1])] = 0
        return shown

    return brightness


def _modality_transform(dataset: Dataset) -> Transform:
    signed = number(dataset, "PixelRepresentation", 0) == 1
    for lut in luts_in(dataset, "ModalityLUTSequence", signed):
        return lut
    source = for_first_frame(dataset, "PixelValueTransformationSequence")
    slope, intercept = number(source, "RescaleSlope", 1) or 1, number(source, "RescaleIntercept", 0)
    return lambda values: values * np.float64(slope) + intercept


def _voi_transforms(dataset: Dataset, signed_input: bool) -> Iterator[Transform]:
    """The file's windows, then its VOI LUTs. They are alternatives, never steps."""
    source = for_first_frame(dataset, "FrameVOILUTSequence")
    function = text(source, "VOILUTFunction").upper()
    for centre, width in zip(numbers(source, "WindowCenter"), numbers(source, "WindowWidth"), strict=False):
        if width > 0:
            yield partial(_windowed, centre=centre, width=width, function=function)
    signed = signed_input or number(dataset, "PixelRepresentation", 0) == 1
    for lut in luts_in(source, "VOILUTSequence", signed, optional=True):
        yield partial(_looked_up, lut=lut)


def _has_voi_lut(dataset: Dataset) -> bool:
    luts = tag_values(for_first_frame(dataset, "FrameVOILUTSequence"), "VOILUTSequence")
    return any(tag_values(lut, "LUTData") for lut in luts)


def _windowed(values: Samples, centre: float, width: float, function: str) -> Samples:
    if function == "SIGMOID":
        return 0.5 + 0.5 * np.tanh(2 * (values - centre) / width)
    is_exact = function == "LINEAR_EXACT" or width <= 1
    return stretched(values, centre - width / 2, centre + width / 2 - (0 if is_exact else 1))


def _looked_up(values: Samples, lut: Lut) -> Samples:
    return lut(values) / lut.white


def _shows(voi: Transform, sample: Samples) -> bool:
    """Whether anything of the image is left, beside its background and its markers."""
    between = sample[(sample > sample.min()) & (sample < sample.max())]
    if np.unique(between).size < 2:
        return bool(np.ptp(sample) == 0 or np.ptp(voi(sample)) > _LEAST_CONTRAST)
    shown = voi(between)
    grey = (shown > 1 / 255) & (shown < 254 / 255)
    return bool(grey.mean() >= _LEAST_SHOWN and np.ptp(shown) > _LEAST_CONTRAST)


def _inverted(dataset: Dataset, notes: list[str]) -> bool:
    """MONOCHROME1 and INVERSE say the same thing, so together they are one inversion."""
    monochrome1 = text(dataset, "PhotometricInterpretation").upper() == "MONOCHROME1"
    shape = text(dataset, "PresentationLUTShape").upper()
    if shape not in ("IDENTITY", "INVERSE"):
        return monochrome1
    if (shape == "INVERSE") != monochrome1:
        notes.append("The file contradicts itself on black and white: check that this is not a negative.")
    return shape == "INVERSE"
