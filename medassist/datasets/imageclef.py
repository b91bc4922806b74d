"""ImageCLEFmedical's caption task, 2019 and 2021: its concept and caption files, and its submissions."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from medassist.datasets.image_files import ImageFiles
from medassist.datasets.record import Record
from medassist.datasets.roco import figure_record
from medassist.datasets.splits import SPLIT_NAMES, split_of
from medassist.datasets.tables import read_text
from medassist.errors import MedAssistError

SEPARATORS = {2019: "\t", 2021: "|"}
_LINE = re.compile(r"\s*([^\s|]+)\s*?(?:[\t|](.*))?\s*", re.DOTALL)
_CONCEPTS = re.compile(r"(?:\s*C\d{7}\s*[;,]?)+")
_HEADINGS = {"id", "image", "image_id", "figure-id"}


def read_imageclef(source: Path, images: Path | None = None) -> list[Record]:
    """One file, or every file beneath a folder whose name has a split and `concept` or `caption`."""
    paths = [source] if source.is_file() else [path for path in sorted(source.rglob("*")) if _is_labels(path)]
    if not paths:
        raise MedAssistError(
            f"{source} holds no ImageCLEF file, such as Training_Set_Concepts.csv. For a table, name it."
        )
    files = ImageFiles(images or (source.parent if source.is_file() else source))
    figures: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        lines = list(_lines(path))
        concepts = "concept" in path.stem.lower() or all(_CONCEPTS.fullmatch(v) for _, v in lines if v)
        for name, value in lines:
            figures[name] |= {"concepts" if concepts else "caption": value, "split": _split_in(path.stem)}
    return [
        replace(
            figure_record(
                name, own.get("caption", ""), own["split"] or split_of(name), files.view(name).path
            ),
            collection="imageclef",
            tags=tuple(dict.fromkeys(re.findall(r"[^\s;,]+", own.get("concepts", "")))),
        )
        for name, own in figures.items()
    ]


def submission(values: Mapping[str, str], year: int) -> bytes:
    """One line for each figure: its id, then its caption or its concepts joined by semicolons."""
    separator = SEPARATORS[year]
    lines = (
        f"{name}{separator}{' '.join(value.replace('|', ' ').split())}\n" for name, value in values.items()
    )
    return "".join(lines).encode()


def _lines(path: Path) -> Iterator[Sequence[str]]:
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), start=1):
        if not line.strip(" \t\n|"):
            continue
        if not (match := _LINE.fullmatch(line)) or "," in match[1] or ";" in match[1]:
            raise MedAssistError(
                f"{path}, line {number}: a figure's id and a tab or a bar must begin the line."
            )
        if match[1].lower() not in _HEADINGS:
            yield match[1], (match[2] or "").strip(" \t\n|")


def _is_labels(path: Path) -> bool:
    # The last word names the content. "ConceptDetection" also appears in the lists of test images.
    kind = re.search(r"(?:concept|caption)s?(?:$|[\W_])", path.stem.lower())
    return bool(kind and _split_in(path.stem)) and path.suffix.lower() in (".csv", ".tsv", ".txt")


def _split_in(name: str) -> str:
    return next((SPLIT_NAMES[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_NAMES), "")
