"""Cases to try the product on."""

from functools import lru_cache
from pathlib import Path

from medassist.datasets.openi import read_openi
from medassist.datasets.packaged import example_dicom

_ABNORMAL = ("cardiomegaly", "pleural effusion", "atelectasis", "hyperinflation")


def example_cases(data: Path) -> dict[str, tuple[Path, ...]]:
    """By label: the packaged DICOM and, given Open-i's images, the first `test` case of a few kinds."""
    folders = [folder for folder in (data / "openi", data / "openi" / "images") if folder.is_dir()]
    stamp = tuple(folder.stat().st_mtime_ns for folder in folders)
    return {"Chest DICOM": (example_dicom(),)} | (_openi_examples(data, stamp) if folders else {})


@lru_cache(maxsize=1)
def _openi_examples(data: Path, stamp: tuple[int, ...]) -> dict[str, tuple[Path, ...]]:
    unused = [record for record in read_openi(data) if record.split == "test" and len(record.paths) == 2]
    examples = {}
    for kind in ("normal", *_ABNORMAL):
        if record := next((record for record in unused if kind in (*record.findings, *record.tags)), None):
            unused.remove(record)
            examples[f"Open-i: {kind}"] = record.paths
    return examples
