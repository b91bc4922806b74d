"""Downloads Open-i's images from their publisher."""

import gzip
import hashlib
import io
import os
import re
import shutil
import tarfile
import threading
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import httpx
from filelock import FileLock, Timeout

from medassist.errors import MedAssistError

OPENI_URL = "https://openi.nlm.nih.gov/imgs/collections/NLMCXR_png.tgz"
OPENI_TERMS = "Open-i's images are by Indiana University and the NLM, under CC BY-NC-ND 4.0."
# The publisher's archive has about 7,500 images and 1.4 GB, packed or not.
MOST_BYTES = 4 * 10**9
MOST_MEMBERS = 30_000
# The waits before each new try. A try that gets further than any before it starts them afresh.
RETRY_SECONDS = (1, 3, 10)
_IMAGE_NAME = re.compile(r"CXR[A-Za-z0-9_-]{1,100}\.png")
_FETCHED = ".fetched-v1"
_ANNOUNCE_SECONDS = 0.5

Progress = Callable[[str, int, int | None], object]
"""Takes the stage ("Downloading" or "Unpacking"), the bytes done, and their total when it is known."""


class FetchError(MedAssistError):
    """`cause` lacks the advice, for a caller that tries again by itself."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause


class UnsoundArchive(FetchError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "It was removed: fetch again to start afresh.")


class _StartedAfresh(Exception):
    """The server sends the archive from its first byte again, and it may be another one."""


def fetch_openi(data_folder: str | Path, progress: Progress | None = None, url: str = OPENI_URL) -> int:
    """Fills `openi/images`, and returns how many images it holds. Files that are there already stay.

    Until the whole archive has proved sound, those that have arrived lie in `openi/.download/images`.
    However it is stopped, an exception from `progress` included, the next call carries on.
    """
    progress = progress or (lambda *_: None)
    folder = Path(data_folder) / "openi"
    images, work, fetched = folder / "images", folder / ".download", folder / _FETCHED
    if fetched.exists() and set(fetched.read_text("ascii").split()) <= (present := _stems(images)):
        return len(present)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock", timeout=0):
            work.mkdir(exist_ok=True)
            archive = work / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.tgz"
            stems = _install(url, archive, images, progress)
            (work / _FETCHED).write_text("\n".join(stems), "ascii")
            (work / _FETCHED).replace(fetched)
            shutil.rmtree(work)
    except Timeout:
        raise MedAssistError(f"Another download into {folder} is running.") from None
    except OSError as error:
        raise MedAssistError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return len(_stems(images))


def _download(url: str, archive: Path, progress: Progress) -> Generator[Path, None, None]:
    """Yields the file each time that it has changed."""
    part = archive.with_suffix(".part")
    waits, furthest = list(RETRY_SECONDS), _size(part)
    while not archive.exists():
        try:
            yield from _download_rest(url, part, progress)
            part.replace(archive)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
            raise MedAssistError(f"Cannot download from {url}: {error}") from error
        except httpx.TransportError as error:
            if _size(part) > furthest:
                waits, furthest = list(RETRY_SECONDS), _size(part)
            if not waits:
                raise FetchError(
                    f"The download from {url} failed ({error}).", "Fetch again to carry on where it stopped."
                ) from error
            time.sleep(waits.pop(0))
            progress("Downloading", _size(part), None)
    yield archive


def _download_rest(url: str, part: Path, progress: Progress) -> Iterator[Path]:
    validator = part.with_suffix(".validator")
    done = _size(part)
    headers = {"Accept-Encoding": "identity"}
    if done:
        headers["Range"] = f"bytes={done}-"
        # With it, a server whose file has changed sends all of the new one.
        if _size(validator):
            headers["If-Range"] = validator.read_text("ascii")
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=30) as response:
        sent = response.headers.get("Content-Range", "")
        if done and response.status_code == 416 and sent == f"bytes */{done}":
            return
        resumed = response.status_code == 206 and sent.startswith(f"bytes {done}-")
        if done and response.status_code in (206, 416) and not resumed:
            part.unlink()
            raise httpx.RemoteProtocolError("the server cannot carry on from where the download stopped")
        if response.is_server_error or response.status_code in (408, 429):
            raise httpx.TransportError(f"the server answered {response.status_code} {response.reason_phrase}")
        if not resumed:
            if response.status_code != 200:
                raise MedAssistError(f"{url} answered {response.status_code} {response.reason_phrase}.")
            done = 0
        length = response.headers.get("Content-Length")
        total = done + int(length) if length else None
        _require_room(part.parent, total or 0, done)
        with part.open("ab" if resumed else "wb") as output:
            if not resumed:
                validator.write_text(_validator(response), "ascii", errors="ignore")
            progress("Downloading", done, total)
            yield part
            for chunk in response.iter_raw():
                done += len(chunk)
                _require_within_limit(done)
                output.write(chunk)
                output.flush()
                progress("Downloading", done, total)
                yield part


def _validator(response: httpx.Response) -> str:
    etag = response.headers.get("ETag", "")
    # A weak ETag is not allowed in If-Range.
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")


def _require_within_limit(size: int) -> None:
    if size > MOST_BYTES:
        raise UnsoundArchive(f"The archive holds more than {MOST_BYTES / 1e9:g} GB, so it is not Open-i's.")


def _require_room(folder: Path, total: int, done: int) -> None:
    _require_within_limit(total)
    # The archive and its images are on the disk together for a while.
    needed, free = 2 * total - done, shutil.disk_usage(folder).free
    if needed > free:
        raise MedAssistError(f"The download needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free.")


def _install(url: str, archive: Path, images: Path, progress: Progress) -> list[str]:
    """No image is put in its final place before the whole archive has proved sound."""
    staging, names = archive.with_name("images"), None
    staging.mkdir(exist_ok=True)
    try:
        with closing(_download(url, archive, progress)) as download:
            while names is None:
                with suppress(_StartedAfresh):
                    names = sorted(set(_announced(_unpack(_Growing(download), staging), images.parent)))
        if not names:
            raise UnsoundArchive("The archive holds none of Open-i's images.")
    except (UnsoundArchive, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        shutil.rmtree(archive.parent)
        cause = (
            error.cause if isinstance(error, FetchError) else f"The download is no sound archive ({error})."
        )
        raise UnsoundArchive(cause) from error
    progress("Unpacking", _size(archive), _size(archive))
    images.mkdir(exist_ok=True)
    present, unpacked = _stems(images), [staging / name for name in names]
    for image in unpacked:
        if image.stem not in present:
            shutil.move(image, images / image.name)
    return [image.stem for image in unpacked]


class _Growing(io.RawIOBase):
    """A download's file from its first byte. Reading at its end drives the download on."""

    def __init__(self, download: Iterator[Path]) -> None:
        self._download, self._position = download, 0
        self._file = next(download)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while (size := _size(self._file)) == self._position:
            if (changed := next(self._download, None)) is None:
                return 0
            self._file = changed
        if size < self._position:
            raise _StartedAfresh
        # Not held open, since Windows could then neither rename nor remove it.
        with self._file.open("rb") as file:
            file.seek(self._position)
            count = file.readinto(buffer)
        self._position += count
        return count


def _unpack(packed: io.RawIOBase, staging: Path) -> Iterator[str]:
    """Only the bytes of plain files with an image's name are taken: no path, link, owner or mode."""
    arriving = staging.with_name("image.partial")
    with gzip.open(io.BufferedReader(packed, 1 << 18)) as stream, tarfile.open(None, "r|", stream) as tar:
        for count, member in enumerate(tar, 1):
            if count > MOST_MEMBERS:
                raise UnsoundArchive(f"The archive holds over {MOST_MEMBERS:,} files, so it is not Open-i's.")
            _require_within_limit(member.offset_data + member.size)
            # Read as on Windows, a path splits at both kinds of slash, and may have a drive.
            path = PureWindowsPath(member.name)
            if path.anchor or ".." in path.parts or not (member.isdir() or member.isfile()) or member.sparse:
                raise UnsoundArchive(f"The archive is unsafe: {member.name!r} is no plain file inside it.")
            if _IMAGE_NAME.fullmatch(path.name) and (content := tar.extractfile(member)):
                with arriving.open("wb") as output:
                    shutil.copyfileobj(content, output)
                arriving.replace(staging / path.name)
                yield path.name
        # The checksum comes after the last member.
        while stream.read(1 << 20):
            _require_within_limit(stream.tell())


def _announced(names: Iterator[str], folder: Path) -> Iterator[str]:
    """The library lists all images anew when `folder` changes, which is too slow to do for each."""

    def touch() -> None:
        due.clear()
        with suppress(OSError):
            os.utime(folder)

    due = threading.Event()
    for name in names:
        if not due.is_set():
            due.set()
            threading.Timer(_ANNOUNCE_SECONDS, touch).start()
        yield name


def _stems(images: Path) -> set[str]:
    return {path.stem for path in images.glob("CXR*")}


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
