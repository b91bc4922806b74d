"""Pixels as a file."""

from io import BytesIO
from math import ceil

import numpy as np
import PIL.Image

from medassist.imaging.case import Pixels

_LONGEST_SIDE = 1024


def png_of(pixels: Pixels, compression: int = 0) -> bytes:
    """A 16-bit copy, large enough to compare, to embed again and to train on."""
    picture = PIL.Image.fromarray(pixels).reduce(ceil(max(pixels.shape) / _LONGEST_SIDE))
    content, levels = BytesIO(), (np.asarray(picture) * 65535 + 0.5).astype(np.uint16)
    PIL.Image.fromarray(levels).save(content, "PNG", compress_level=compression)
    return content.getvalue()
