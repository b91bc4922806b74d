"""The published collections' own tables."""

import csv
from pathlib import Path

from medassist.datasets.record import required


def read_rows(path: Path) -> list[dict[str, str]]:
    with required(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
