"""A table of cases as CSV."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Mapping


def worklist_csv(rows: Iterable[Mapping[str, str]]) -> bytes:
    """The keys are the columns, in the order in which they first appear."""
    table = list(rows)
    columns = list(dict.fromkeys(key for row in table for key in row))
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    if columns:
        writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(column, "")) for column in columns] for row in table)
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return output.getvalue().encode("utf-8-sig", "backslashreplace")


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    first = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if first.startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
