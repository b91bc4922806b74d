"""Search by region: the window of each case's frontal view that is most like a box on another."""

from collections.abc import Sequence
from dataclasses import dataclass

from medassist.analysis import Analysis, Region
from medassist.errors import MedAssistError
from medassist.library.index import Vectors

# In a larger library, only the cases that are nearest as a whole are looked into.
MOST_CANDIDATES = 20_000
Hit = tuple[int, float, Region | None]
"""A case's number, its similarity, and where it is alike."""


@dataclass(frozen=True, eq=False)
class Patch:
    vector: Vectors
    box: Vectors
    """In fractions of the model's input."""


def patch_of(analysis: Analysis, region: Region) -> Patch:
    raise MedAssistError("This checkpoint has not learnt to search by region.")


def best_windows(patch: Patch, maps: Sequence[tuple[int, bytes]], k: int) -> list[Hit]:
    return []
