"""A table of cases as CSV."""

import codecs
import csv
import io
import unicodedata
from collections.abc import Iterable, Mapping


def worklist_csv(rows: Iterable[Mapping[str, str]]) -> bytes:
    """The keys are the columns, in the order in which they first appear."""
    table = list(rows)
    columns = list(dict.fromkeys(key for row in table for key in row))
    return streamed_csv({column: row.get(column, "") for column in columns} for row in table if columns)


def streamed_csv(rows: Iterable[Mapping[str, str]]) -> bytes:
    """Of rows that all have the same keys. Each is written before the next is asked for."""
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    content = io.BytesIO()
    content.write(codecs.BOM_UTF8)
    with io.TextIOWrapper(content, "utf-8", "backslashreplace", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(map(inert, row))
            writer.writerow(map(inert, row.values()))
        output.flush()
        return content.getvalue()


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    first = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if first.startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
