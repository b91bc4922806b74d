"""Many files to cases: all as one (`read_case`), or sorted by patient and study (`find_studies`)."""

import filecmp
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from medassist.imaging.case import Case, Header, Patient
from medassist.imaging.errors import ImageError, NotAnImage
from medassist.imaging.identity import different_patients, study_key
from medassist.imaging.limits import LIMITS, Limits
from medassist.imaging.reading import open_image, read_image
from medassist.imaging.sources import Source, Sources

__all__ = ["FoundStudies", "Skipped", "Source", "StudyFiles", "find_studies", "read_case", "study_key"]

Paths = str | Path | Iterable[str | Path]
MOST_UNTAGGED_VIEWS = 4
_FRONTAL = ("PA", "AP")
_LOOSE = "loose"


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True)
class StudyFiles:
    header: Header
    files: tuple[Source, ...]
    warnings: tuple[str, ...] = ()
    """About the study as a whole. They go with its first view."""

    @property
    def key(self) -> str:
        return study_key(self.header)

    def read(self, limits: Limits = LIMITS, smallest_side: int | None = None) -> Case:
        first, *others = (
            read_image(file.path, file.name, limits=limits, smallest_side=smallest_side)
            for file in self.files
        )
        return Case((replace(first, warnings=first.warnings + self.warnings), *others))


@dataclass(frozen=True)
class _View:
    source: Source
    header: Header
    pixels: int


def read_case(paths: Paths, *, limits: Limits = LIMITS, smallest_side: int | None = None) -> Case:
    """Everything given is one case. Strays in a folder or a zip are left out, with a warning."""
    given = _given(paths)
    views: list[_View] = []
    strays: list[ImageError] = []
    with closing(Sources(limits)) as sources:
        sources.check_count(given)
        for source in given:
            inside: list[_View] = []
            for found in _scan(sources, source, limits):
                if isinstance(found, _View):
                    inside.append(found)
                    limits.check_case(len(views) + len(inside), sum(v.pixels for v in views + inside))
                elif isinstance(found, NotAnImage) and found.name != source.name:
                    strays.append(found)
                else:
                    raise found
            if not inside:
                example = f" {strays[-1]}" if strays else ""
                raise ImageError(f"there is no image in it.{example}", source.name)
            views += sorted(inside, key=lambda view: view.source.name)
        if not views:
            raise ImageError("No file was given.")
        study = replace(_study_of(views), warnings=tuple(_case_warnings(views, strays)))
        return study.read(limits, smallest_side)


def _case_warnings(views: list[_View], strays: list[ImageError]) -> Iterator[str]:
    if len({view.header.study.uid for view in views} - {""}) > 1:
        yield "These images belong to different studies, and are read as one case."
    if strays:
        names = ", ".join(sorted(stray.name for stray in strays)[:5]) + (", …" if len(strays) > 5 else "")
        yield f"Skipped what is not an image: {names}"


class FoundStudies:
    """The studies, then the files that belong to none. Kept in a nameless temporary database."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(
            "CREATE TABLE views (study, path, name); CREATE INDEX by_study ON views (study, name);"
            "CREATE TABLE skipped (study, name, reason); CREATE INDEX lost ON skipped (study);"
        )

    def close(self) -> None:
        self._index.close()

    def add(self, sources: Sources, given: list[Source]) -> None:
        for source in given:
            for found in _scan(sources, source, self._limits):
                if isinstance(found, ImageError):
                    row = (study_key(found.header or Header()), *map(os.fsencode, (found.name, found.reason)))
                    self._index.execute("INSERT INTO skipped VALUES (?, ?, ?)", row)
                    continue
                path, name = os.fsencode(found.source.path), os.fsencode(found.source.name)
                # A browser gives a dropped folder as loose files, with the folder in their names.
                loose = (
                    found.source == source and "/" not in source.name and found.header.patient == Patient()
                )
                study = study_key(found.header) or (_LOOSE if loose else path)
                self._index.execute("INSERT INTO views VALUES (?, ?, ?)", (study, path, name))
        # So many untagged images are a pile of cases, not the views of one.
        self._index.execute(
            "UPDATE views SET study = path WHERE study = ?1"
            " AND (SELECT count(*) FROM views WHERE study = ?1) > ?2",
            (_LOOSE, MOST_UNTAGGED_VIEWS),
        )

    def __len__(self) -> int:
        query = "SELECT (SELECT count(DISTINCT study) FROM views) + (SELECT count(*) FROM skipped)"
        return int(self._index.execute(query).fetchone()[0])

    def __iter__(self) -> Iterator[StudyFiles | Skipped]:
        for study, name in self._index.execute(
            "SELECT study, min(name) FROM views GROUP BY study ORDER BY 2"
        ):
            try:
                yield self._study(study)
            except ImageError as error:
                yield Skipped(os.fsdecode(name), f"its whole study is left out. {error}")
        for name, reason in self._index.execute("SELECT name, reason FROM skipped ORDER BY name"):
            yield Skipped(os.fsdecode(name), os.fsdecode(reason))

    def _study(self, study: str | bytes) -> StudyFiles:
        views: list[_View] = []
        query = "SELECT path, name FROM views WHERE study = ? ORDER BY name"
        for path, name in self._index.execute(query, (study,)):
            views.append(_view(Source(Path(os.fsdecode(path)), os.fsdecode(name)), self._limits))
            self._limits.check_case(len(views), sum(view.pixels for view in views))
        lost = self._index.execute("SELECT name FROM skipped WHERE study = ? LIMIT 5", (study,))
        warnings = (f"{os.fsdecode(name)} belongs to this study, but cannot be read." for (name,) in lost)
        return replace(_study_of(views), warnings=tuple(warnings))


@contextmanager
def find_studies(
    paths: Paths, names: Sequence[str] | None = None, limits: Limits = LIMITS, scratch: Path | None = None
) -> Iterator[FoundStudies]:
    """`names` are what the user calls each path. Zips are unpacked in `scratch` until the block ends."""
    given = _given(paths, names)
    with closing(Sources(limits, scratch)) as sources, closing(FoundStudies(limits)) as found:
        sources.check_count(given)
        found.add(sources, given)
        yield found


def _given(paths: Paths, names: Sequence[str] | None = None) -> list[Source]:
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    names = names or [path.name or path.resolve().name for path in listed]
    return [Source(path, name) for path, name in zip(listed, names, strict=True)]


def _scan(sources: Sources, given: Source, limits: Limits) -> Iterator[_View | ImageError]:
    for source in sources.behind(given):
        try:
            yield source if isinstance(source, ImageError) else _view(source, limits)
        except ImageError as error:
            yield error


def _view(source: Source, limits: Limits) -> _View:
    with open_image(source.path, source.name, limits) as file:
        return _View(source, file.header, file.rows * file.columns)


def _study_of(views: list[_View]) -> StudyFiles:
    """Frontal views first, and each image once."""
    repeats = set()
    for (_, one), (index, other) in combinations(enumerate(views), 2):
        if different_patients(one.header.patient, other.header.patient):
            raise ImageError(
                f"{one.source.name} and {other.source.name} are of different patients."
                " A case is one patient's: give them separately."
            )
        # Equal UIDs alone prove nothing: careless tools give them to different images.
        if one.header.sop_instance_uid and one.header == other.header and _same_content(one, other):
            repeats.add(index)
    kept = [view for index, view in enumerate(views) if index not in repeats]
    kept.sort(key=lambda view: view.header.view_position not in _FRONTAL)
    return StudyFiles(kept[0].header, tuple(view.source for view in kept))


def _same_content(one: _View, other: _View) -> bool:
    return filecmp.cmp(one.source.path, other.source.path, shallow=False)
