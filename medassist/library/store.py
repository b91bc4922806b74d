"""The library's cases in SQLite: the only copy that lasts, from which the index is filled."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock

import numpy as np
from numpy.typing import NDArray

from medassist.errors import MedAssistError
from medassist.findings.stored_order import STORED_ORDER

FORMAT_VERSION = 1
FILE = "library.sqlite"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS cases (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, own INTEGER, findings_text TEXT,
    impression_text TEXT, tags TEXT, findings TEXT, views TEXT);
CREATE TABLE IF NOT EXISTS embeddings (
    arrival INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER REFERENCES cases ON DELETE CASCADE,
    model TEXT, mask INTEGER, vector BLOB, UNIQUE (number, model));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    findings_text, impression_text, content=cases, content_rowid=number, tokenize=porter);
CREATE TRIGGER IF NOT EXISTS case_added AFTER INSERT ON cases BEGIN
    INSERT INTO words (rowid, findings_text, impression_text)
    VALUES (new.number, new.findings_text, new.impression_text);
END;
CREATE TRIGGER IF NOT EXISTS case_removed AFTER DELETE ON cases BEGIN
    INSERT INTO words (words, rowid, findings_text, impression_text)
    VALUES ('delete', old.number, old.findings_text, old.impression_text);
END;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_COLUMNS = "id, own, findings_text, impression_text, tags, findings, views"
_ADD_CASE = f"INSERT OR IGNORE INTO cases ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
_ADD_EMBEDDING = (
    "INSERT OR IGNORE INTO embeddings (number, model, mask, vector) "
    "SELECT number, ?, ?, ? FROM cases WHERE id = ?"
)


@dataclass(frozen=True)
class Entry:
    id: str
    own: bool
    findings_text: str
    impression_text: str
    tags: Sequence[str]
    findings: Sequence[str]
    views: Sequence[Sequence[str]]
    """The name and the projection of each."""


def mask_of(findings: Iterable[str]) -> int:
    return sum(1 << STORED_ORDER.index(name) for name in set(findings))


class Store:
    """Embeddings are kept for each model, so that a search never mixes two."""

    def __init__(self, path: Path, model: str) -> None:
        self.path, self._model, self._lock = path, model, RLock()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        with self._open() as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise MedAssistError(
                    f"The library in {path.parent} is from a newer MedAssist. Upgrade to open it."
                )
            if not version:
                db.executescript(_SCHEMA)

    def put(self, entries: Iterable[tuple[Entry, NDArray[np.float32]]], replace: bool) -> None:
        """All or none. Without `replace`, a known case only gains this model's embedding."""
        with self._open() as db:
            for entry, vector in entries:
                if replace:
                    db.execute("DELETE FROM cases WHERE id = ?", (entry.id,))
                db.execute(_ADD_CASE, _row(entry))
                db.execute(_ADD_EMBEDDING, self._embedding_row(entry.id, entry.findings, vector))

    def put_cases(self, entries: Iterable[Entry]) -> None:
        """Without embeddings. A known case stays as it is."""
        with self._open() as db:
            db.executemany(_ADD_CASE, map(_row, entries))

    def put_shipped_embeddings(self, vectors: Mapping[str, NDArray[np.float32]]) -> None:
        findings = self.shipped_findings()
        rows = (
            self._embedding_row(each, findings[each], vectors[each]) for each in vectors if each in findings
        )
        with self._open() as db:
            db.executemany(_ADD_EMBEDDING, rows)

    def shipped_findings(self) -> dict[str, list[str]]:
        return {
            each: json.loads(found)
            for each, found in self._rows("SELECT id, findings FROM cases WHERE NOT own")
        }

    def delete(self, case_id: str) -> None:
        with self._open() as db:
            db.execute("DELETE FROM cases WHERE id = ?", (case_id,))
            # Until its segments are merged, the text index still holds the deleted words.
            db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def number_of(self, case_id: str) -> int | None:
        return next(
            (number for (number,) in self._rows("SELECT number FROM cases WHERE id = ?", case_id)), None
        )

    def entry(self, number: int | None) -> Entry | None:
        return next(map(_entry, self._rows(f"SELECT {_COLUMNS} FROM cases WHERE number = ?", number)), None)

    def is_embedded(self, case_id: str) -> bool:
        query = "SELECT 1 FROM cases JOIN embeddings USING (number) WHERE id = ? AND model = ?"
        return bool(self._rows(query, case_id, self._model))

    def own_without_embedding(self) -> list[Entry]:
        missing = "NOT EXISTS (SELECT 1 FROM embeddings WHERE number = cases.number AND model = ?)"
        return list(
            map(_entry, self._rows(f"SELECT {_COLUMNS} FROM cases WHERE own AND {missing}", self._model))
        )

    def embeddings_after(self, arrival: int, limit: int) -> list[tuple[int, int, int, bytes]]:
        query = "SELECT arrival, number, mask, vector FROM embeddings"
        query += " WHERE arrival > ? AND model = ? ORDER BY 1 LIMIT ?"
        return self._rows(query, arrival, self._model, limit)

    def numbers_with(self, words: str) -> list[int]:
        """The cases whose reports have all the words. Each is quoted, so none acts as an operator."""
        query = " ".join(f'"{word}"*' for word in re.findall(r"\w+", words))
        return [number for (number,) in self._rows("SELECT rowid FROM words(?)", query)] if query else []

    def _embedding_row(self, case_id: str, findings: Iterable[str], vector: NDArray[np.float32]) -> tuple:
        return self._model, mask_of(findings), vector.astype("<f2").tobytes(), case_id

    def _rows(self, query: str, *values: object) -> list:
        with self._open() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise MedAssistError(f"The library in {self.path.parent} cannot be used: {error}.") from error


def _row(entry: Entry) -> tuple:
    lists = map(json.dumps, (entry.tags, entry.findings, entry.views))
    return (entry.id, entry.own, entry.findings_text, entry.impression_text, *lists)


def _entry(row: Sequence) -> Entry:
    case_id, own, findings_text, impression_text, *lists = row
    return Entry(case_id, bool(own), findings_text, impression_text, *map(json.loads, lists))
