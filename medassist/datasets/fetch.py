"""Downloads Open-i's images from their publisher."""

import gzip
import hashlib
import re
import shutil
import tarfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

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

Progress = Callable[[str, int, int | None], object]
"""Takes the stage ("Downloading" or "Unpacking"), the bytes done, and their total when it is known."""


def fetch_openi(data_folder: str | Path, progress: Progress | None = None, url: str = OPENI_URL) -> int:
    """Fills `openi/images`, and returns how many images it holds. Files that are there already stay.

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
            if not archive.exists():
                _download(url, archive, progress)
            stems = _install(archive, images, progress)
            (work / _FETCHED).write_text("\n".join(stems), "ascii")
            (work / _FETCHED).replace(fetched)
            shutil.rmtree(work)
    except Timeout:
        raise MedAssistError(f"Another download into {folder} is running.") from None
    except OSError as error:
        raise MedAssistError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return len(_stems(images))


def _download(url: str, archive: Path, progress: Progress) -> None:
    part = archive.with_suffix(".part")
    waits, furthest = list(RETRY_SECONDS), _size(part)
    while True:
        try:
            _download_rest(url, part, progress)
            break
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
            raise MedAssistError(f"Cannot download from {url}: {error}") from error
        except httpx.TransportError as error:
            if _size(part) > furthest:
                waits, furthest = list(RETRY_SECONDS), _size(part)
            if not waits:
                raise MedAssistError(
                    f"The download from {url} failed ({error}). Fetch again to carry on where it stopped."
                ) from error
            time.sleep(waits.pop(0))
    part.replace(archive)


def _download_rest(url: str, part: Path, progress: Progress) -> None:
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
            for chunk in response.iter_raw():
                done += len(chunk)
                _require_within_limit(done)
                output.write(chunk)
                progress("Downloading", done, total)


def _validator(response: httpx.Response) -> str:
    etag = response.headers.get("ETag", "")
    # A weak ETag is not allowed in If-Range.
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")


def _require_within_limit(size: int) -> None:
    if size > MOST_BYTES:
        raise MedAssistError(f"The archive holds more than {MOST_BYTES / 1e9:g} GB, so it is not Open-i's.")


def _require_room(folder: Path, total: int, done: int) -> None:
    _require_within_limit(total)
    # The archive and its images are on the disk together for a while.
    needed, free = 2 * total - done, shutil.disk_usage(folder).free
    if needed > free:
        raise MedAssistError(f"The download needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free.")


def _install(archive: Path, images: Path, progress: Progress) -> list[str]:
    """No image is put in place before the whole archive has proved sound."""
    staging = archive.with_name("images")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        _unpack(archive, staging, progress)
    except (MedAssistError, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        shutil.rmtree(archive.parent)
        cause = error if isinstance(error, MedAssistError) else f"The download is no sound archive ({error})."
        raise MedAssistError(f"{cause} It was removed: fetch again to start afresh.") from error
    images.mkdir(exist_ok=True)
    present, unpacked = _stems(images), sorted(staging.iterdir())
    for image in unpacked:
        if image.stem not in present:
            shutil.move(image, images / image.name)
    return [image.stem for image in unpacked]


def _unpack(archive: Path, staging: Path, progress: Progress) -> None:
    """Only the bytes of plain files with an image's name are taken: no path, link, owner or mode."""
    total = _size(archive)
    with archive.open("rb") as packed, gzip.open(packed) as stream, tarfile.open(None, "r|", stream) as tar:
        for count, member in enumerate(tar, 1):
            if count > MOST_MEMBERS:
                raise MedAssistError(f"The archive holds over {MOST_MEMBERS:,} files, so it is not Open-i's.")
            _require_within_limit(member.offset_data + member.size)
            # Read as on Windows, a path splits at both kinds of slash, and may have a drive.
            path = PureWindowsPath(member.name)
            if path.anchor or ".." in path.parts or not (member.isdir() or member.isfile()) or member.sparse:
                raise MedAssistError(f"The archive is unsafe: {member.name!r} is no plain file inside it.")
            if _IMAGE_NAME.fullmatch(path.name) and (content := tar.extractfile(member)):
                with (staging / path.name).open("wb") as output:
                    shutil.copyfileobj(content, output)
            progress("Unpacking", packed.tell(), total)
        # The checksum comes after the last member.
        while stream.read(1 << 20):
            _require_within_limit(stream.tell())
    if not any(staging.iterdir()):
        raise MedAssistError("The archive holds none of Open-i's images.")
    progress("Unpacking", total, total)


def _stems(images: Path) -> set[str]:
    return {path.stem for path in images.glob("CXR*")}


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
