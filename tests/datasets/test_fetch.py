"""Every test names its own server on loopback: none may reach the publisher."""

import errno
import gzip
import io
import random
import shutil
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from medassist.cli import main
from medassist.datasets import fetch
from medassist.datasets.fetch import fetch_openi
from medassist.datasets.record import images_by_stem
from medassist.errors import MedAssistError

IMAGES = {f"CXR{number}_IM-0001-1001.png": random.Random(number).randbytes(40_000) for number in range(1, 5)}


def archive_of(files, *more_members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for member in more_members:
            tar.addfile(member)
    return gzip.compress(packed.getvalue(), mtime=0)


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if self.path == "/moved":
            return self.answer(302, Location="/images.tgz")
        if self.path != "/images.tgz":
            return self.answer(404)
        wanted = self.headers["Range"]
        server.ranges.append(wanted)
        if server.refusals:
            return self.answer(server.refusals.pop(0))
        size = len(server.archive)
        if not wanted or not server.resumes or self.headers["If-Range"] not in (None, server.etag):
            return self.answer(200, server.archive)
        start = int(wanted.removeprefix("bytes=").rstrip("-"))
        if start >= size:
            return self.answer(416, Content_Range=f"bytes */{size}")
        start -= server.range_error
        return self.answer(206, server.archive[start:], Content_Range=f"bytes {start}-{size - 1}/{size}")

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        length = len(body) if self.server.tells_length else None
        for name, value in {"ETag": self.server.etag, "Content_Length": length, **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body[: self.server.hangs_up_after])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct_and_impatient(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(fetch, "RETRY_SECONDS", (0, 0))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.archive = archive_of(
            {f"./{name}": data for name, data in IMAGES.items()} | {"Thumbs.db": b"x"}
        )
        server.etag, server.ranges, server.range_error = '"first"', [], 0
        server.refusals = []
        server.resumes, server.tells_length, server.hangs_up_after = True, True, None
        server.url = f"http://127.0.0.1:{server.server_port}/images.tgz"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def images_in(folder):
    return {path.name: path.read_bytes() for path in (folder / "openi" / "images").glob("*")}


def interrupt(folder, server, stage="Downloading", after=1):
    def progress(now, done, total):
        if now == stage and done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch_openi(folder, progress, server.url)
    assert images_in(folder) == {}


def test_fetches_with_progress_and_removes_the_archive(server, tmp_path):
    steps = []
    assert fetch_openi(tmp_path, lambda *step: steps.append(step), server.url) == 4
    assert images_in(tmp_path) == IMAGES
    size = len(server.archive)
    assert steps[0] == ("Downloading", 0, size)
    assert ("Downloading", size, size) in steps
    assert steps[-1] == ("Unpacking", size, size)
    assert steps == sorted(steps)
    assert not list(tmp_path.rglob("*.tgz"))


def test_follows_a_redirect_and_needs_no_length(server, tmp_path):
    server.tells_length = False
    fetch_openi(tmp_path, url=server.url.replace("images.tgz", "moved"))
    assert images_in(tmp_path) == IMAGES


def test_downloads_again_only_when_an_image_is_missing(server, tmp_path):
    fetch_openi(tmp_path, url=server.url)
    assert fetch_openi(tmp_path, url=server.url) == 4
    assert len(server.ranges) == 1
    next((tmp_path / "openi" / "images").iterdir()).unlink()
    fetch_openi(tmp_path, url=server.url)
    assert images_in(tmp_path) == IMAGES


def test_keeps_the_users_own_copy_of_an_image(server, tmp_path):
    (tmp_path / "openi" / "images").mkdir(parents=True)
    (tmp_path / "openi" / "images" / "CXR1_IM-0001-1001.jpg").write_bytes(b"mine")
    assert fetch_openi(tmp_path, url=server.url) == 4
    assert images_in(tmp_path)["CXR1_IM-0001-1001.jpg"] == b"mine"
    assert len(images_in(tmp_path)) == 4


def test_carries_on_by_itself_over_a_line_that_keeps_dropping(server, tmp_path):
    server.hangs_up_after = 40_000
    fetch_openi(tmp_path, url=server.url)
    assert server.ranges == [None, *(f"bytes={start}-" for start in (40_000, 80_000, 120_000, 160_000))]
    assert images_in(tmp_path) == IMAGES


def test_waits_for_a_server_that_is_busy(server, tmp_path):
    server.refusals = [503, 429]
    assert fetch_openi(tmp_path, url=server.url) == 4
    assert len(server.ranges) == 3


def test_only_whole_images_can_be_seen_before_the_end(server, tmp_path):
    server.hangs_up_after, server.resumes = 100_000, False
    with pytest.raises(MedAssistError, match="failed"):
        fetch_openi(tmp_path, url=server.url)
    seen = {path.name: path.read_bytes() for path in images_by_stem(tmp_path / "openi").values()}
    assert seen == dict(list(IMAGES.items())[:2])
    assert images_in(tmp_path) == {}


def test_an_archive_that_changes_between_two_tries_leaves_nothing_of_the_old_one(server, tmp_path):
    changed = {"CXR1_IM-0001-1001.png": b"new"}

    def replace_archive(stage, done, total):
        if done == 100_000:
            server.archive, server.etag = archive_of(changed), '"second"'

    server.hangs_up_after = 100_000
    fetch_openi(tmp_path, replace_archive, server.url)
    assert images_in(tmp_path) == changed
    assert len(images_by_stem(tmp_path / "openi")) == 1


def test_gives_up_when_no_try_gets_further(server, tmp_path):
    server.hangs_up_after, server.resumes = 40_000, False
    with pytest.raises(MedAssistError, match="Fetch again to carry on"):
        fetch_openi(tmp_path, url=server.url)
    server.hangs_up_after, server.resumes = None, True
    fetch_openi(tmp_path, url=server.url)
    assert server.ranges[-1] == "bytes=40000-"
    assert images_in(tmp_path) == IMAGES


@pytest.mark.parametrize("change", [{}, {"resumes": False}, {"range_error": 1}], ids=str)
def test_a_stopped_download_is_finished_whatever_the_server_makes_of_a_range(server, tmp_path, change):
    interrupt(tmp_path, server)
    vars(server).update(change)
    fetch_openi(tmp_path, url=server.url)
    assert server.ranges[1].startswith("bytes=")
    assert images_in(tmp_path) == IMAGES


def test_a_download_stopped_at_its_last_byte_is_not_repeated(server, tmp_path):
    interrupt(tmp_path, server, after=len(server.archive))
    fetch_openi(tmp_path, url=server.url)
    assert server.ranges == [None, f"bytes={len(server.archive)}-"]
    assert images_in(tmp_path) == IMAGES


def test_stopped_unpacking_needs_no_new_download(server, tmp_path):
    interrupt(tmp_path, server, "Unpacking")
    fetch_openi(tmp_path, url=server.url)
    assert len(server.ranges) == 1
    assert images_in(tmp_path) == IMAGES


def test_an_archive_that_changed_is_not_spliced_onto_the_old_one(server, tmp_path):
    interrupt(tmp_path, server)
    changed = {name: content[::-1] for name, content in IMAGES.items()}
    server.archive, server.etag = archive_of(changed), '"second"'
    fetch_openi(tmp_path, url=server.url)
    assert images_in(tmp_path) == changed


@pytest.mark.parametrize(
    "damage",
    [
        lambda archive: b"<html>Down for maintenance</html>",
        lambda archive: b"",
        lambda archive: archive[:100_000],
        lambda archive: archive[:90_000] + bytes([archive[90_000] ^ 1]) + archive[90_001:],
    ],
    ids=["a web page", "empty", "cut short", "one bit wrong"],
)
def test_a_damaged_archive_gives_no_images_and_is_forgotten(server, tmp_path, damage):
    sound, server.archive = server.archive, damage(server.archive)
    with pytest.raises(MedAssistError, match="no sound archive"):
        fetch_openi(tmp_path, url=server.url)
    assert images_by_stem(tmp_path / "openi") == {}
    server.archive = sound
    assert fetch_openi(tmp_path, url=server.url) == 4


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../../CXR9.png", tarfile.REGTYPE),
        ("..\\..\\CXR9.png", tarfile.REGTYPE),
        ("{outside}/CXR9.png", tarfile.REGTYPE),
        ("C:CXR9.png", tarfile.REGTYPE),
        ("CXR9.png", tarfile.SYMTYPE),
        ("CXR9.png", tarfile.LNKTYPE),
        ("CXR9.png", tarfile.FIFOTYPE),
    ],
)
def test_an_unsafe_archive_is_refused_whole(server, tmp_path, name, kind):
    member = tarfile.TarInfo(name.format(outside=tmp_path))
    member.type, member.linkname = kind, str(tmp_path / "elsewhere")
    server.archive = archive_of(IMAGES, member)
    with pytest.raises(MedAssistError, match="unsafe"):
        fetch_openi(tmp_path / "data", url=server.url)
    assert not list(tmp_path.rglob("*.png"))


@pytest.mark.parametrize(
    ("files", "tells_length", "message"),
    [
        (IMAGES, True, "more than"),
        (IMAGES, False, "more than"),
        ({"CXR1.png": bytes(200_000)}, True, "more than"),
        ({f"CXR{number}.png": b"" for number in range(11)}, True, "over 10 files"),
        ({"notes.txt": b"x"}, True, "none of Open-i's images"),
    ],
)
def test_another_archive_is_refused(server, tmp_path, monkeypatch, files, tells_length, message):
    monkeypatch.setattr(fetch, "MOST_BYTES", 100_000)
    monkeypatch.setattr(fetch, "MOST_MEMBERS", 10)
    server.archive, server.tells_length = archive_of(files), tells_length
    with pytest.raises(MedAssistError, match=message):
        fetch_openi(tmp_path, url=server.url)
    assert images_in(tmp_path) == {}


def test_too_little_room_is_said_before_the_download(server, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=200_000))
    with pytest.raises(MedAssistError, match="are free"):
        fetch_openi(tmp_path, url=server.url)
    assert not list(tmp_path.rglob("*.part"))


def test_a_disk_that_fills_while_unpacking_keeps_the_download(server, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", full)
        with pytest.raises(MedAssistError, match="No space left"):
            fetch_openi(tmp_path, url=server.url)
    assert fetch_openi(tmp_path, url=server.url) == 4
    assert server.ranges.count(None) == 1
    assert images_in(tmp_path) == IMAGES


def test_a_second_download_into_the_same_folder_is_refused(server, tmp_path):
    def start_another(*_):
        with pytest.raises(MedAssistError, match="Another download"):
            fetch_openi(tmp_path, url=server.url)

    assert fetch_openi(tmp_path, start_another, server.url) == 4


def test_a_server_that_is_down_is_named(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/images.tgz"
        with pytest.raises(MedAssistError, match=f"The download from {url} failed"):
            fetch_openi(tmp_path, url=url)


def test_the_command_shows_progress_and_the_terms(server, tmp_path, capsys):
    assert main(["data", "fetch", "openi", "--home", str(tmp_path), "--url", server.url]) == 0
    printed = capsys.readouterr()
    assert printed.out == f"4 images are in {tmp_path / 'data' / 'openi' / 'images'}\n"
    assert all(words in printed.err for words in ("CC BY-NC-ND", "Downloading: 100%", "Unpacking: 100%"))
    assert images_in(tmp_path / "data") == IMAGES


def test_the_command_says_what_the_server_answered(server, tmp_path, capsys):
    assert main(["data", "fetch", "openi", "--data", str(tmp_path), "--url", server.url + ".gone"]) == 1
    assert "404 Not Found" in capsys.readouterr().err
