"""Images that are not chest radiographs, named `SOURCE_...`, for the check that refuses them."""

from pathlib import Path
from zlib import crc32

from medassist.datasets.record import Record, View, images_by_stem, required

# Never trained on or tuned with, to show that the check holds for a kind of image that it has not met.
UNSEEN_SOURCE = "hand"
_SPLIT_BY_TENTH = ("train",) * 7 + ("val", "test", "test")


def read_not_chest(data: Path) -> list[Record]:
    records = []
    for name, path in images_by_stem(required(data / "not-chest")).items():
        source = name.partition("_")[0]
        split = "test" if source == UNSEEN_SOURCE else _SPLIT_BY_TENTH[crc32(name.encode()) % 10]
        records.append(Record(name, "not-chest", split, (View(name, path),), facts={"source": source}))
    return records
