"""A view's grey levels in a file, without loss.

A 10-bit image uses few of the 65,536 levels, so each pixel is stored as its level's rank among those used,
less its left neighbour's. Zstandard on that is near JPEG-LS in size, and several times faster to read.
"""

from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from medassist.imaging.levels import strips

Levels = NDArray[np.uint16]
# So that a small step either way has a high byte of 0.
_NO_STEP = np.uint16(128)


def pack(levels: Levels, file: BinaryIO) -> None:
    used = np.zeros(2**16, bool)
    for rows in strips(levels):
        used[levels[rows].ravel().astype(np.intp)] = True
    rank_of = (np.cumsum(used) - 1).astype(np.uint16)
    # Low bytes apart from high ones, which are nearly all alike.
    planes = np.empty((2, *levels.shape), np.uint8)
    for rows in strips(levels):
        steps = imagecodecs.delta_encode(rank_of.take(levels[rows], mode="wrap")) + _NO_STEP
        planes[0, rows], planes[1, rows] = steps & 255, steps >> 8
    packed = np.frombuffer(imagecodecs.zstd_encode(planes.tobytes(), level=1), np.uint8)
    np.savez(file, shape=levels.shape, greys=np.flatnonzero(used).astype(np.uint16), planes=packed)


def unpack(path: Path) -> Levels:
    with np.load(path, allow_pickle=False) as stored:
        levels, greys = np.empty(stored["shape"], np.uint16), stored["greys"]
        planes = np.frombuffer(imagecodecs.zstd_decode(stored["planes"]), np.uint8).reshape(2, *levels.shape)
    for rows in strips(levels):
        steps = planes[1, rows].astype(np.uint16) << 8 | planes[0, rows]
        levels[rows] = greys.take(imagecodecs.delta_decode(steps - _NO_STEP))
    return levels
