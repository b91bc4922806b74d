"""Text files of rows: the published collections' own, and those that users save."""

import csv
import io
from pathlib import Path

from medassist.datasets.record import required
from medassist.errors import MedAssistError

MOST_BYTES = 500_000_000


def read_text(path: Path) -> str:
    if required(path).stat().st_size > MOST_BYTES:
        raise MedAssistError(f"{path} is larger than {MOST_BYTES // 10**6} MB, which is the limit. Split it.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise MedAssistError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(read_text(path), newline="")))
