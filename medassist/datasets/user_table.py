"""The rows of a table as people save it: with any usual separator, a title, empty rows and loose headings."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from medassist.datasets.tables import read_text
from medassist.errors import MedAssistError

COLUMNS = {
    "image": "image images imageid imageindex imagename imagefile imagepath file filename filepath path",
    "id": "id study studyid case caseid uid accession accessionnumber",
    "patient": "patient patientid subject subjectid mrn",
    "report": "report reports reporttext text caption captions",
    "findings": "findings finding findingstext findingssection",
    "impression": "impression impressions impressiontext impressionsection conclusion",
    "tags": "tags tag labels label findinglabels concepts cuis",
    "split": "split set",
}
_MEANINGS = {heading: column for column, headings in COLUMNS.items() for heading in headings.split()}
_CONTENT = {"report", "findings", "impression", "tags"}
_SEPARATORS = ",;\t|"
# What R, pandas, SQL and spreadsheets write for an empty cell.
_BLANKS = {"NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "[]"}
_MOST_LINES_ABOVE = 50
# The apostrophe that keeps a spreadsheet from running a cell.
_GUARD = re.compile(r"^'(?=\s*[=+@-])")


class NoHeader(MedAssistError):
    pass


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By the keys of `COLUMNS`, for those that the table has."""
    unread: tuple[str, ...] = ()
    """The headings of its other cells that hold something."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_user_rows(path: Path) -> list[Row]:
    lines = list(io.StringIO(read_text(path), newline=""))
    start, separator, columns = _header(lines, path)
    reader = csv.reader(lines[start:], delimiter=separator, strict=False, skipinitialspace=True)
    headings = next(csv.reader([lines[start - 1]], delimiter=separator))
    rows, last = [], start
    try:
        for cells in reader:
            line, last = last + 1, start + reader.line_num
            if "".join(lines[line - 1 : last]).count('"') % 2 and last > line:
                raise MedAssistError(f"{path}, line {line}: a quotation mark is never closed.")
            if any(map(str.strip, cells[len(columns) :])):
                raise MedAssistError(
                    f"{path}, line {line}: there are more cells than headings. "
                    f"Put a text that holds {separator!r} between quotation marks."
                )
            if any(map(str.strip, cells)) and _columns(cells)[: len(columns)] != columns:
                padded = [*cells, *[""] * len(columns)]
                named = list(zip(columns, headings, map(_tidy, padded), strict=False))
                unread = tuple(
                    heading.strip() or "(no heading)" for key, heading, cell in named if cell and not key
                )
                rows.append(Row(line, {key: _value(key, cell) for key, _, cell in named if key}, unread))
    except csv.Error as error:
        raise MedAssistError(
            f"{path}, line {last + 1}: {error}. Is a quotation mark never closed?"
        ) from error
    return rows


def _header(lines: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """The line after the header, the separator, and what each column means."""
    for number, separator, columns in _readings(lines):
        if {"image", "id"} & set(columns) and _CONTENT & set(columns):
            if twice := next((name for name in columns if name and columns.count(name) > 1), None):
                raise MedAssistError(f"{path}, line {number}: two columns both mean `{twice}`. Rename one.")
            return number, separator, columns
    raise NoHeader(
        f"{path} has no header in its first {_MOST_LINES_ABOVE} lines. It needs a column `image`, "
        "and one of `report`, `findings`, `impression` and `tags`."
    )


def _readings(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(islice(lines, _MOST_LINES_ABOVE), start=1):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                yield number, separator, _columns(next(csv.reader([line], delimiter=separator), []))


def _columns(headings: Sequence[str]) -> list[str]:
    plain = (re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", each[:40]).casefold()) for each in headings)
    return [_MEANINGS.get(heading, "") for heading in plain]


def _value(column: str, cell: str) -> str:
    """pandas and spreadsheets write the number 18 as `18.0` once its column has a gap."""
    whole = column in ("id", "patient") and re.fullmatch(r"(\d+)[.,]0", cell)
    return whole[1] if whole else cell


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    text = _GUARD.sub("", re.sub("[\0\u200b]", "", text).strip())
    return "" if text in _BLANKS else text
