"""A sample of the library to read."""

from collections.abc import Collection
from random import Random
from typing import TYPE_CHECKING

import PIL.Image

from medassist.analysis import Neighbour
from medassist.errors import MedAssistError
from medassist.findings.vocabulary import VOCABULARY
from medassist.library.query import Query
from medassist.teaching.own import key_of
from medassist.teaching.reference import of_library_case

if TYPE_CHECKING:
    from medassist.library.library import Library

MOST_IN_A_SAMPLE = 50
ABNORMAL_SHARE = 0.6
# Some copies of NIH's pictures have 128 pixels, in which a fine finding cannot be seen.
SMALLEST_SIDE = 200
# Ever more cases are drawn while too few of them can be read, as early in a download.
_DRAWS = (100, 1000, 10_000)
_FETCH = " Close Teaching, and choose Fetch the reference images."


def library_key(case: Neighbour) -> str:
    """A case of the worklist is the same case in your library and in a collection."""
    return key_of(case.id if case.collection == "own" else f"{case.collection}/{case.id}")


def sample(
    library: "Library", collection: str, size: int, seen: Collection[str], seed: int
) -> list[Neighbour]:
    """Cases that the user has not seen. Each is abnormal by chance, so counting them gives nothing away."""
    if not 1 <= size <= MOST_IN_A_SAMPLE:
        raise MedAssistError(f"A sample has 1 to {MOST_IN_A_SAMPLE} cases.")
    chance = Random(seed)
    abnormal_wanted = sum(chance.random() < ABNORMAL_SHARE for _ in range(size))
    wanted = {True: abnormal_wanted, False: size - abnormal_wanted}
    for draw in _DRAWS:
        drawn = library.sample(Query(collection=collection), draw, seed)
        found: dict[bool, list[Neighbour]] = {True: [], False: []}
        for case in drawn:
            if library_key(case) not in seen and _can_be_read(case):
                found[_is_abnormal(case)].append(case)
            if is_enough := all(len(found[kind]) >= wanted[kind] for kind in found):
                break
        if len(drawn) < draw or is_enough:
            break
    chosen = [case for kind, cases in found.items() for case in cases[: wanted[kind]]]
    spare = [case for kind, cases in found.items() for case in cases[wanted[kind] :]]
    chosen += spare[: size - len(chosen)]
    if not chosen:
        raise MedAssistError(
            "No case that you have not read has its pictures on this machine."
            + _FETCH * (collection == "openi")
        )
    chance.shuffle(chosen)
    return chosen


def _is_abnormal(case: Neighbour) -> bool:
    present = of_library_case(case).present
    return any(not each.hedged and not VOCABULARY[each.finding].incidental for each in present)


def _can_be_read(case: Neighbour) -> bool:
    if not case.views or case.views[0].projection != "frontal":
        return False
    # A caption that names no finding does not make its picture normal.
    if case.collection == "roco" and not _is_abnormal(case):
        return False
    try:
        with PIL.Image.open(case.views[0].path) as picture:
            return max(picture.size) >= SMALLEST_SIDE
    except OSError:
        return False
