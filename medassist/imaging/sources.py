"""The files that folders, zips and DICOMDIRs stand for."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from struct import unpack_from
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from medassist.imaging.errors import ImageError, NotAnImage, naming
from medassist.imaging.kinds import HEAD_BYTES, kind_of, refusal
from medassist.imaging.limits import Limits

_SYSTEM_FILES = {"dicomdir", "thumbs.db", "desktop.ini", "__macosx"}
_DIRECTORY_BYTES_PER_FILE = 300


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """What the user calls it."""


class Sources:
    """Lists the files behind what a user gives. Zips are unpacked into a folder that lasts until `close`."""

    def __init__(self, limits: Limits, scratch: Path | None = None) -> None:
        self._limits = limits
        self._scratch = scratch
        self._unpacked: TemporaryDirectory[str] | None = None
        self._unpacked_bytes = 0
        self._members = 0

    def close(self) -> None:
        if self._unpacked:
            self._unpacked.cleanup()

    def check_count(self, given: list[Source]) -> None:
        """By listing alone, so that too many files are refused before any is opened."""
        count = 0
        for source in given:
            folder = _folder_of(source)
            for _ in _entries(folder.path, folder.name) if folder else [source]:
                count += 1
                self._limits.check_count(count)

    def behind(self, source: Source) -> Iterator[Source | ImageError]:
        """`source` itself, unless it holds other files."""
        if folder := _folder_of(source):
            for entry in _entries(folder.path, folder.name):
                if isinstance(entry, ImageError):
                    yield entry
                else:
                    yield from self._file(Source(Path(entry[0]), entry[1]))
        else:
            yield from self._file(source)

    def _file(self, source: Source) -> Iterator[Source | ImageError]:
        if not _is_zip(source.path):
            yield source
            return
        try:
            with naming(source.name), self._open_zip(source.path) as archive:
                for member in self._checked_members(archive):
                    yield self._unpack(archive, member, f"{source.name}/{member.filename}")
        except ImageError as error:
            yield error

    def _open_zip(self, path: Path) -> ZipFile:
        # ZipFile loads the whole list of members, so its size is read from the closing record first.
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - 66_000))
            tail = stream.read()
        if (at := tail.rfind(b"PK\x06\x06")) >= 0 and b"PK\x06\x07" in tail[at:]:
            count, directory_bytes = unpack_from("<QQ", tail, at + 32)
        elif (at := tail.rfind(b"PK\x05\x06")) >= 0:
            count, directory_bytes = unpack_from("<HI", tail, at + 10)
        else:
            raise BadZipFile("the zip has no end")
        self._limits.check_count(max(self._members + count, directory_bytes // _DIRECTORY_BYTES_PER_FILE))
        return ZipFile(path)

    def _checked_members(self, archive: ZipFile) -> list[ZipInfo]:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NotAnImage("this is an office document, not an image.")
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not any(map(_is_system_file, PurePosixPath(member.filename).parts))
        ]
        if not members:
            raise NotAnImage("the zip is empty.")
        if any(member.flag_bits & 1 for member in members):
            raise ImageError("the zip is protected by a password. Unpack it first.")
        self._limits.check_count(self._members + len(members))
        size = self._unpacked_bytes + sum(member.file_size for member in members)
        self._limits.check_unpacked(size)
        self._unpacked_bytes = size
        return members

    def _unpack(self, archive: ZipFile, member: ZipInfo, name: str) -> Source | ImageError:
        self._unpacked = self._unpacked or TemporaryDirectory(prefix="medassist-", dir=self._scratch)
        self._members += 1
        # A member's own name may point outside the folder, or name the patient.
        path = Path(self._unpacked.name, str(self._members))
        try:
            with naming(name), archive.open(member) as packed:
                head = packed.read(HEAD_BYTES)
                if kind_of(head) == "zip":
                    raise NotAnImage("this is a zip inside a zip. Unpack it first.")
                if kind_of(head) is None:
                    raise refusal(head, name)
                self._limits.check_file(member.file_size)
                with path.open("wb") as unpacked:
                    unpacked.write(head)
                    shutil.copyfileobj(packed, unpacked)
        except ImageError as error:
            return error
        return Source(path, name)


def _folder_of(source: Source) -> Source | None:
    # A DICOMDIR stands for the files beside it: their own headers are surer than the index.
    if source.path.name.upper() == "DICOMDIR" and source.path.is_file():
        folder = source.path.resolve().parent
        return Source(folder, folder.name)
    return source if source.path.is_dir() else None


def _entries(folder: str | Path, name: str) -> Iterator[tuple[str, str] | ImageError]:
    """The path and the name of each file below a folder."""
    try:
        with naming(name), os.scandir(folder) as entries:
            for entry in entries:
                if _is_system_file(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from _entries(entry.path, f"{name}/{entry.name}")
                elif entry.is_dir():
                    yield NotAnImage("a link to a folder is not followed.", f"{name}/{entry.name}")
                else:
                    yield entry.path, f"{name}/{entry.name}"
    except ImageError as error:
        yield error


def _is_system_file(name: str) -> bool:
    return name.lower() in _SYSTEM_FILES or name.startswith("._") or name == ".DS_Store"


def _is_zip(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return kind_of(stream.read(HEAD_BYTES)) == "zip"
    return False
