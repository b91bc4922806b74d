"""Ways to use a server as its page does."""

import io
import os
import re
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
from gradio_client import Client

from tests.worklist.samples import wait_until

APP = Path(__file__).parents[2] / "app.py"
USER, PASSWORD = "Test Usér", "test pässword"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            member = tarfile.TarInfo("CXR1_IM-0001-1001.png")
            member.size = 4
            tar.addfile(member, io.BytesIO(b"test"))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(archive.getvalue())

    def log_message(self, *_):
        pass


def client_of(url, **options):
    return httpx.Client(base_url=url, headers={"X-MedAssist": "1"}, trust_env=False, timeout=120, **options)


def gradio_client_of(url, downloads, **options):
    defaults = {"download_files": downloads, "httpx_kwargs": {"trust_env": False, "timeout": 120}}
    return Client(url, token=False, verbose=False, analytics_enabled=False, **defaults | options)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def log_in(client, name=USER, password=PASSWORD):
    return client.post("login", data={"username": name, "password": password})


def upload(client, path):
    response = client.post("room/import", files={"files": (path.name, path.read_bytes())})
    (case,) = response.raise_for_status().json()["cases"]
    return case


def listed(client):
    return [row["id"] for row in client.post("room/cases/search", json={}).raise_for_status().json()["rows"]]


def writing(findings, revision=0, **more):
    return {"edit": {"sections": {"findings": findings}}, "basis": {"revision": revision}, **more}


def open_in_page(page, path):
    page.locator("#room[data-ready]").wait_for()
    page.get_by_label("Open files").set_input_files(path)
    page.wait_for_function("document.getElementById('text-findings').value !== ''")


@contextmanager
def local_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def launched(folder, *arguments, script=APP, python=sys.executable, **environment):
    """The real program with the real model, kept from reaching anything but loopback."""
    log, attempts, temporary = folder / "server.log", folder / "attempts.txt", folder / "temporary"
    temporary.mkdir(exist_ok=True)
    attempts.touch()
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    ours = {"TMPDIR": str(temporary), "GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": "0"}
    command = [python, Path(__file__).with_name("offline.py"), attempts, script, *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=inherited | ours | environment, stdout=output, stderr=output
        )

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"running at (\S+)", log.read_text())

    try:
        url = wait_until(address, 300)[1]
        yield SimpleNamespace(url=url, process=process, log=log, attempts=attempts, temporary=temporary)
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
