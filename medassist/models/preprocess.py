"""From an image as displayed to the encoder's input, whatever its size, border or brightness."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import interpolate

from medassist.imaging.case import Pixels
from medassist.imaging.levels import reduced
from medassist.imaging.limits import ENOUGH_FOR_THE_MODEL

# The short side of the training copies. A larger image passes through it, so that it is as sharp as they are.
_TRAINING_SIDE = 256
_FLAT = 0.012
_MEAN_GREY = 0.55


@dataclass(frozen=True, eq=False)
class ModelInput:
    grey: NDArray[np.uint8]
    crop: tuple[float, float, float, float]
    """The part of the image that it shows: left, top, right and bottom, as fractions."""


def prepare(pixels: Pixels, size: int) -> ModelInput:
    # As a reader of files reduces, so that the page and the command line give the model the same input.
    pixels = reduced(pixels, ENOUGH_FOR_THE_MODEL)
    # Copied only when torch cannot share the array: it is read-only, strided or of another type.
    image = torch.from_numpy(np.require(pixels, np.float32, ["C", "W"]))[None, None]
    height, width = image.shape[2:]
    top, bottom, left, right = _inside_border(image[0, 0].numpy())
    image = image[:, :, top:bottom, left:right]
    if (scale := _TRAINING_SIDE / min(image.shape[2:])) < 1:
        image = _resize(image, round(scale * (bottom - top)), round(scale * (right - left)))
    grey = _standard_contrast(_resize(image, size, size)[0, 0].numpy())
    return ModelInput(grey, (left / width, top / height, right / width, bottom / height))


def _resize(image: torch.Tensor, height: int, width: int) -> torch.Tensor:
    return interpolate(image, (height, width), mode="bicubic", antialias=True)


def _inside_border(image: Pixels) -> tuple[int, int, int, int]:
    top, bottom, left, right = 0, image.shape[0], 0, image.shape[1]
    tolerance = _FLAT * float(np.ptp(image))
    # A white frame can hide black margins, which are flat only once it is gone.
    for _ in range(3):
        inner = image[top:bottom, left:right]
        rows, columns = _varied_lines(inner, tolerance), _varied_lines(inner.T, tolerance)
        if len(rows) < image.shape[0] / 4 or len(columns) < image.shape[1] / 4:
            break
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        if inner.shape == (bottom - top, right - left):
            break
    return top, bottom, left, right


def _varied_lines(image: Pixels, tolerance: float) -> NDArray[np.intp]:
    length = image.shape[1]
    # The ends are left out, as they may hold the blurred edge of a frame.
    samples = image[:, length // 40 : length - length // 40 : max(1, length // 64)]
    return np.flatnonzero(samples.std(axis=1) > tolerance)


def _standard_contrast(image: Pixels) -> NDArray[np.uint8]:
    """Stretches the greys between two percentiles, then sets their mean with a gamma curve."""
    ranked = np.sort(image[::2, ::2], axis=None)
    low, high = ranked[len(ranked) // 200], ranked[-1 - len(ranked) // 200]
    if high - low < 1e-4:
        return np.zeros(image.shape, np.uint8)
    stretched = np.clip((image - low) / (high - low), 0, 1)
    quantiles = np.clip((ranked[:: max(1, len(ranked) // 256)] - low) / (high - low), 0, 1)
    gammas = np.geomspace(4, 0.25, 17)
    gamma = np.interp(_MEAN_GREY, (quantiles ** gammas[:, None]).mean(axis=1), gammas)
    return (stretched ** np.float32(gamma) * 255 + 0.5).astype(np.uint8)
