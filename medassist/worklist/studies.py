"""A case's views: adding them, and putting their orientation right."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import PurePosixPath
from sqlite3 import Connection
from uuid import uuid4

import numpy as np
from pydantic import TypeAdapter

from medassist.errors import MedAssistError
from medassist.imaging.case import Header, Image, Mask, Patient, Study
from medassist.imaging.grouping import LOST_VIEW
from medassist.imaging.identity import examination_key, merged, owner_of, study_key
from medassist.imaging.limits import Limits
from medassist.imaging.orientation import Correction
from medassist.reports.report import Report, Sections
from medassist.reports.technique import indication_of, technique_of
from medassist.worklist import versions
from medassist.worklist.pixels import WHITE, Levels
from medassist.worklist.records import Edit, View
from medassist.worklist.search import case_row, fold

_HEADER = TypeAdapter(Header)
# A case's key is its examination's, a colon and its id. An older case has its header's `study_key`.
_SAME_EXAMINATION = """
    SELECT id FROM cases WHERE study_key > :examination || ':' AND study_key < :examination || ';'
        AND (:patient = '' OR patient_id IN (:patient, ''))
    UNION SELECT id FROM cases WHERE study_key = :whole
    UNION SELECT id FROM cases JOIN views ON case_id = id
        WHERE :patient != '' AND :uid != '' AND patient_id = :patient AND NOT instr(study_key, ':')
        AND json_extract(header, '$.study.uid') = :uid
"""


@dataclass(frozen=True)
class StoredView:
    digest: str
    original: View
    correction: Correction = field(default_factory=Correction)
    pixel_count: int = 0

    @property
    def corrected(self) -> View:
        empty = Image(np.zeros((0, 0), np.float32), header=self.original.header)
        return replace(self.original, header=self.correction.apply(empty).header)

    def levels(self, stored: Levels) -> Levels:
        levels = WHITE - stored if self.correction.invert else stored
        return np.ascontiguousarray(np.rot90(levels, self.correction.quarter_turns), np.uint16)

    def image(self, stored: Levels, overlay: Mask | None = None) -> Image:
        view = self.corrected
        pixels = np.divide(self.levels(stored), WHITE, dtype=np.float32)
        turned = None if overlay is None else np.rot90(overlay, self.correction.quarter_turns)
        return Image(pixels, view.source, view.header, view.warnings, turned)


def views(db: Connection, case_id: str) -> tuple[StoredView, ...]:
    case_row(db, case_id)
    return tuple(
        StoredView(
            row["digest"],
            View(row["source"], _HEADER.validate_json(row["header"]), tuple(json.loads(row["warnings"]))),
            Correction(row["quarter_turns"], bool(row["invert"])),
            row["pixels"],
        )
        for row in db.execute("SELECT * FROM views WHERE case_id = ? ORDER BY position", (case_id,))
    )


def views_of(db: Connection, report: Report) -> tuple[StoredView, ...]:
    """As they were at the signature, if there is one: without later views or corrections."""
    pairs = zip(views(db, report.case_id), versions.corrections(db, report), strict=False)
    return tuple(replace(view, correction=correction) for view, correction in pairs)


def view_at(db: Connection, case_id: str, position: int) -> StoredView:
    stored = views(db, case_id)
    if not 0 <= position < len(stored):
        raise MedAssistError(f"This case has no view {position + 1}.")
    return stored[position]


def header_of(stored: Sequence[StoredView]) -> Header:
    """The first view's, with what only the others say of the patient and the study."""
    headers = [view.original.header for view in stored]
    patient, study = merged(Patient, [h.patient for h in headers]), merged(Study, [h.study for h in headers])
    return replace(headers[0], patient=patient, study=study)


def case_of(db: Connection, study: Sequence[StoredView]) -> str | None:
    """The id of the case that these views belong to."""
    header = header_of(study)
    if not (examination := examination_key(header)):
        row = db.execute("SELECT id FROM cases WHERE study_key = ?", (_pixel_key(study),)).fetchone()
        return row["id"] if row else None
    keys = {
        "examination": examination,
        "patient": header.patient.id,
        "uid": header.study.uid,
        "whole": study_key(header),
    }
    patients = {
        row["id"]: header_of(views(db, row["id"])).patient for row in db.execute(_SAME_EXAMINATION, keys)
    }
    return owner_of(header.patient, patients, bool(header.study.uid))


def create(db: Connection, study: Sequence[StoredView]) -> str:
    """A case for this study, as yet without views."""
    case_id, examination = str(uuid4()), examination_key(header_of(study))
    columns = {
        "id": case_id,
        "study_key": f"{examination}:{case_id}" if examination else _pixel_key(study),
        "imported": datetime.now(UTC).isoformat(timespec="microseconds"),
    } | _listed(study)
    db.execute(f"INSERT INTO cases ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", columns)
    versions.put(db, Report(Sections(), (), "", case_id=case_id), Edit(Sections()))
    return case_id


def add_views(db: Connection, case_id: str, study: Sequence[StoredView], limits: Limits) -> int:
    """How many of them were new to the case."""
    known = {view.digest: view for view in views(db, case_id)}
    new = {view.digest: view for view in study if view.digest not in known}
    if len(known) + len(new) > limits.views:
        raise MedAssistError(f"Its study would have more than {limits.views} views, which is the limit.")
    if sum(view.pixel_count for view in (known | new).values()) > limits.case_pixels:
        raise MedAssistError(
            f"Its study would have more than {limits.case_pixels:,} pixels, which is the limit."
        )
    for position, stored in enumerate(new.values(), len(known)):
        view = stored.original
        header = _HEADER.dump_json(view.header).decode()
        db.execute(
            "INSERT INTO views (case_id, position, digest, source, header, warnings, pixels) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                case_id,
                position,
                stored.digest,
                view.source,
                header,
                json.dumps(view.warnings),
                stored.pixel_count,
            ),
        )
    if new:
        _forget_losses(db, case_id, list(known.values()), study, list(new.values()))
        columns = _listed(list((known | new).values())) | {"views": len(known) + len(new)}
        settings = ", ".join(f"{name} = :{name}" for name in columns)
        db.execute(f"UPDATE cases SET {settings} WHERE id = :id", columns | {"id": case_id})
        _input_changed(db, case_id)
    return len(new)


def _forget_losses(
    db: Connection,
    case_id: str,
    known: Sequence[StoredView],
    study: Sequence[StoredView],
    new: Sequence[StoredView],
) -> None:
    """A lost view is found once a new one has its file's name, or the study comes again, larger and whole."""
    names = {PurePosixPath(view.original.source).name + LOST_VIEW for view in new}
    is_whole = {view.digest for view in known} <= {view.digest for view in study} and not any(
        warning.endswith(LOST_VIEW) for view in study for warning in view.original.warnings
    )
    for position, view in enumerate(known):
        losses = [warning for warning in view.original.warnings if warning.endswith(LOST_VIEW)]
        all_found = is_whole and len(new) >= len(losses)
        if found := {loss for loss in losses if all_found or PurePosixPath(loss).name in names}:
            kept = json.dumps([warning for warning in view.original.warnings if warning not in found])
            db.execute(
                "UPDATE views SET warnings = ? WHERE case_id = ? AND position = ?", (kept, case_id, position)
            )


def correct(db: Connection, case_id: str, position: int, correction: Correction) -> None:
    before = view_at(db, case_id, position).correction
    turns = (before.quarter_turns + correction.quarter_turns) % 4
    db.execute(
        "UPDATE views SET quarter_turns = ?, invert = ? WHERE case_id = ? AND position = ?",
        (turns, before.invert != correction.invert, case_id, position),
    )
    _input_changed(db, case_id)


def force(db: Connection, case_id: str) -> None:
    db.execute("UPDATE cases SET forced = 1 WHERE id = ?", (case_id,))
    _input_changed(db, case_id)


def describe_views(db: Connection, case_id: str) -> None:
    """Make an unsigned report speak of the views that the case now has."""
    report, edit = versions.latest(db, case_id)
    if report.signature:
        return
    headers = tuple(view.corrected.header for view in views(db, case_id))
    sections = report.sections
    is_unwritten = case_row(db, case_id)["revision"] == 0
    if is_unwritten:
        sections = replace(sections, indication=indication_of(headers))
    if is_unwritten or sections.technique == technique_of(report.headers):
        sections = replace(sections, technique=technique_of(headers))
    versions.put(db, replace(report, headers=headers, sections=sections), edit)


def _input_changed(db: Connection, case_id: str) -> None:
    db.execute(
        "UPDATE cases SET state = 'waiting', error = '', input_revision = input_revision + 1 WHERE id = ?",
        (case_id,),
    )
    describe_views(db, case_id)


def _listed(stored: Sequence[StoredView]) -> dict[str, object]:
    header, source = header_of(stored), stored[0].original.source
    patient, exam = header.patient, header.study
    return {
        "patient_name": patient.name,
        "patient_id": patient.id,
        "birth_date": patient.birth_date,
        "study_date": exam.date,
        "study_time": exam.time,
        "accession": exam.accession,
        "description": exam.description,
        "source": source,
        "patient_words": fold(" ".join((patient.name, patient.id, exam.accession, source))),
    }


def _pixel_key(study: Sequence[StoredView]) -> str:
    """Images that name no study are known again by their pixels."""
    patient = study[0].original.header.patient
    content = [patient.id, patient.name, *sorted({view.digest for view in study})]
    return sha256(json.dumps(content).encode()).hexdigest()
