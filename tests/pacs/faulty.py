"""Archives on loopback that misbehave in ways that Orthanc will not."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from pydicom import Dataset
from pynetdicom import AE


def as_json(*matches):
    """A reply of these datasets, each given by its tags."""
    datasets = [Dataset() for _ in matches]
    for dataset, tags in zip(datasets, matches, strict=True):
        dataset.update(tags)
    body = json.dumps([dataset.to_json_dict() for dataset in datasets]).encode()
    return (200, body, {"Content-Type": "application/dicom+json"}) if matches else (204, b"", {})


@contextmanager
def web_archive(answer, certificate=None):
    """`answer(request)` gives the status, the body and the headers, or None to hang up. Gives the URL."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.route = urlsplit(self.path).path
            self.query = {key: value[0] for key, value in parse_qs(urlsplit(self.path).query).items()}
            if reply := answer(self):
                status, body, headers = reply
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            server.socket = server_tls(certificate).wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def switched_archive():
    """It is down until a test sets `is_up`. `stored` holds the body of each request to store."""
    archive = SimpleNamespace(is_up=False, stored=[])

    def answer(request):
        if not archive.is_up:
            return 503, b"", {}
        if request.command == "POST":
            archive.stored.append(request.body)
            return 200, b"{}", {"Content-Type": "application/dicom+json"}
        uid = request.query.get("SOPInstanceUID")
        is_held = uid and any(uid.encode() in body for body in archive.stored)
        return as_json({"SOPInstanceUID": uid}) if is_held else as_json()

    with web_archive(answer) as archive.url:
        yield archive


@contextmanager
def dimse_archive(sop_classes, handlers=(), certificate=None):
    entity = AE("FAULTY")
    for sop_class in sop_classes:
        entity.add_supported_context(sop_class, scu_role=True, scp_role=True)
    tls = certificate and server_tls(certificate)
    server = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=list(handlers), ssl_context=tls)
    try:
        yield f"{'dicoms' if tls else 'dicom'}://FAULTY@127.0.0.1:{server.server_address[1]}"
    finally:
        entity.shutdown()


def self_signed(openssl, path, name="IP:127.0.0.1"):
    """One file, with the key and the certificate."""
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -addext"
    made = subprocess.run(
        [openssl, *options.split(), f"subjectAltName={name}"], capture_output=True, check=True
    )
    path.write_bytes(made.stdout)
    return path


def server_tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context
