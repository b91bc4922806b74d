"""A frontal view's cell vectors as bytes, which a checkpoint and a library store."""

import math
from collections.abc import Sequence

import numpy as np

from medassist.models.retrieval import CELL_DIMENSIONS
from medassist.models.tagger import Floats

# The crop's four edges and the quarter turns, as float16.
_PLACEMENT_BYTES = 10


def pack_regions(cells: Floats, crop: Sequence[float], turns: int) -> bytes:
    """The scale is lost, as a search compares windows within one view."""
    levels = np.rint(cells * 127 / max(float(np.abs(cells).max()), 1e-6)).astype(np.int8)
    return np.array([*crop, turns], "<f2").tobytes() + levels.tobytes()


def unpack_cells(packed: Sequence[bytes]) -> Floats:
    """(views, rows, columns, CELL_DIMENSIONS)"""
    levels = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)[:, _PLACEMENT_BYTES:]
    side = math.isqrt(levels.shape[1] // CELL_DIMENSIONS)
    return levels.astype(np.float32).reshape(-1, side, side, CELL_DIMENSIONS)


def unpack_placement(packed: bytes) -> tuple[Floats, int]:
    values = np.frombuffer(packed[:_PLACEMENT_BYTES], "<f2").astype(np.float32)
    return values[:4], int(values[4])
