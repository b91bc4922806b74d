"""Who wrote each section of a report, and the texts that left it without a signature to keep them."""

from dataclasses import asdict
from datetime import UTC, datetime
from sqlite3 import Connection

from medassist.reports.report import Report, Sections
from medassist.worklist.records import Fate, UnsignedText


def authors(db: Connection, case_id: str) -> dict[str, str | None]:
    """Of the sections that a person has changed."""
    return dict(db.execute("SELECT section, user FROM authors WHERE case_id = ?", (case_id,)).fetchall())


def unsigned_texts(db: Connection, case_id: str) -> tuple[UnsignedText, ...]:
    rows = db.execute("SELECT * FROM unsigned_texts WHERE case_id = ? ORDER BY id", (case_id,))
    plain = ("version", "section", "text", "author", "fate", "user")
    return tuple(
        UnsignedText(**{name: row[name] for name in plain}, time=datetime.fromisoformat(row["time"]))
        for row in rows
    )


def note_write(db: Connection, report: Report, sections: Sections, user: str | None, tab: str) -> None:
    """Whenever a section changes hands, its text is kept: nobody can tell a correction from an accident."""
    rows = db.execute("SELECT * FROM authors WHERE case_id = ? AND NOT signed", (report.case_id,))
    hands = {row["section"]: (row["user"], row["tab"]) for row in rows}
    for section, text in _differing(report.sections, sections).items():
        if section in hands and hands[section] != (user, tab):
            _keep(db, report, section, text, hands[section][0], "replaced", user)
        db.execute("REPLACE INTO authors VALUES (?, ?, ?, ?, 0)", (report.case_id, section, user, tab))


def note_signature(db: Connection, case_id: str) -> None:
    db.execute("UPDATE authors SET signed = 1 WHERE case_id = ?", (case_id,))


def note_preliminary(db: Connection, report: Report, user: str | None) -> None:
    """Before another preliminary report, with this text, takes the place of the one that it holds."""
    _keep_preliminary(db, report, "replaced", user)


def note_discard(db: Connection, amendment: Report, signed: Report, user: str | None) -> None:
    _keep_preliminary(db, amendment, "discarded", user)
    written = authors(db, amendment.case_id)
    for section, text in _differing(amendment.sections, signed.sections).items():
        _keep(db, amendment, section, text, written.get(section), "discarded", user)
    db.execute(
        "UPDATE authors SET user = ?, signed = 1 WHERE case_id = ? AND NOT signed",
        (signed.signature and signed.signature.signer, signed.case_id),
    )


def note_merge(db: Connection, other: Report, report: Report, user: str | None) -> None:
    """Before the case of `other` goes."""
    db.execute(
        "UPDATE unsigned_texts SET case_id = ?, version = ? WHERE case_id = ?",
        (report.case_id, report.version, other.case_id),
    )
    for section, author in authors(db, other.case_id).items():
        _keep(db, report, section, getattr(other.sections, section), author, "merged in", user)


def set_aside(db: Connection, report: Report, sections: Sections, user: str | None) -> None:
    for section, text in _differing(sections, report.sections).items():
        _keep(db, report, section, text, user, "set aside", user)


def _keep_preliminary(db: Connection, report: Report, fate: Fate, user: str | None) -> None:
    if earlier := report.preliminary:
        for section, text in _differing(earlier.sections, report.sections).items():
            _keep(db, report, section, text, earlier.signature.signer, fate, user)


def _differing(sections: Sections, others: Sections) -> dict[str, str]:
    return {name: text for name, text in asdict(sections).items() if text != getattr(others, name)}


def _keep(
    db: Connection, report: Report, section: str, text: str, author: str | None, fate: Fate, user: str | None
) -> None:
    if text.strip():
        db.execute(
            "INSERT INTO unsigned_texts (case_id, version, section, text, author, fate, user, time) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                report.case_id,
                report.version,
                section,
                text,
                author,
                fate,
                user,
                datetime.now(UTC).isoformat(),
            ),
        )
