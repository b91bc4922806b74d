"""A table of cases as CSV."""

import codecs
import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def worklist_csv(rows: Iterable[Mapping[str, str]]) -> bytes:
    """The keys are the columns, in the order in which they first appear."""
    table = list(rows)
    columns = list(dict.fromkeys(key for row in table for key in row))
    return streamed_csv({column: row.get(column, "") for column in columns} for row in table if columns)


def streamed_csv(rows: Iterable[Mapping[str, str]]) -> bytes:
    """Of rows that all have the same keys. Each is written before the next is asked for."""
    content = io.BytesIO()
    with _as_text(content) as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(map(inert, row))
            writer.writerow(map(inert, row.values()))
        output.flush()
        return content.getvalue()


@contextmanager
def growing_csv(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, str]], None]]:
    """Gives a function that adds a row. The row is in the file when that returns, so a kill loses none."""
    with path.open("wb") as file, _as_text(file) as output:
        writer = csv.DictWriter(output, columns, quoting=csv.QUOTE_ALL)

        def add(row: Mapping[str, str]) -> None:
            writer.writerow({column: inert(cell) for column, cell in row.items()})
            output.flush()

        add({column: column for column in columns})
        yield add


def _as_text(file: BinaryIO) -> io.TextIOWrapper:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    file.write(codecs.BOM_UTF8)
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    first = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if first.startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
