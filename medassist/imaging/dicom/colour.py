"""Colour and palette images as grey."""

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from medassist.imaging.case import Pixels
from medassist.imaging.dicom.tags import number
from medassist.imaging.levels import Samples, fraction_of, look_up, luminance, stretched


def colour_to_grey(dataset: Dataset, samples: Samples, photometric: str) -> Pixels:
    # The decoder has already turned JPEG 2000's two colour transforms back into RGB.
    is_rgb = photometric in ("RGB", "YBR_RCT", "YBR_ICT")
    grey = luminance(samples) if is_rgb else samples[..., 0]
    if photometric.startswith("YBR_PARTIAL"):
        return stretched(grey, 16, 235)
    bits = min(int(number(dataset, "BitsStored", 8)), 8 * grey.itemsize)
    return fraction_of(grey, 2 ** max(bits, int(grey.max()).bit_length()) - 1)


def palette_to_grey(dataset: Dataset, samples: Samples) -> Pixels:
    palette = apply_color_lut(np.arange(256**samples.itemsize, dtype=samples.dtype)[None], dataset)
    if not dataset.original_encoding[1]:
        palette = palette.byteswap()
    # Some writers put 8-bit colours in the low half of 16-bit entries.
    return look_up(
        fraction_of(luminance(palette[..., :3])[0], 255 if palette.max() < 256 else 65535), samples
    )
