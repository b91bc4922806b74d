"""A real Orthanc, with its DICOMweb plugin, on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path

import pydicom
import requests

from tests.conftest import require

PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
USERNAME, PASSWORD = "tester", "test-password"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Orthanc:
    def __init__(self, program, folder, options):
        self._program, self._folder, self._process = program, Path(folder), None
        self.http_port, self.dicom_port, self.move_port, self.listen_port = free_ports(4)
        self.url = f"http://127.0.0.1:{self.http_port}"
        self._session = requests.Session()
        self._session.trust_env, self._session.auth = False, (USERNAME, PASSWORD)
        configuration = {
            "StorageDirectory": str(self._folder / "orthanc-storage"),
            "Plugins": [str(PLUGIN)],
            "HttpPort": self.http_port,
            "DicomPort": self.dicom_port,
            "DicomAet": "ORTHANC",
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            # Orthanc cannot be told which interface to bind, so it refuses every other peer instead.
            "RemoteAccessAllowed": False,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "AuthenticationEnabled": True,
            "RegisteredUsers": {USERNAME: PASSWORD},
            "DefaultEncoding": "Utf8",
            "SyncStorageArea": False,
            "HttpThreadsCount": 4,
            "DicomModalities": {
                "medassist": ["MEDASSIST", "127.0.0.1", self.listen_port],
                "move": ["MEDASSIST_MOVE", "127.0.0.1", self.move_port],
            },
            "DicomWeb": {"Enable": True, "Root": "/dicom-web/"},
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "orthanc.json").write_text(json.dumps(configuration | options))

    def start(self):
        log = self._folder / "orthanc.log"
        with log.open("w") as output:
            command = [self._program, str(self._folder / "orthanc.json")]
            self._process = subprocess.Popen(command, stdout=output, stderr=output)
        deadline = time.monotonic() + 60
        while "Orthanc has started" not in log.read_text():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._session.close()

    def request(self, method, path, **options):
        response = self._session.request(method, self.url + path, timeout=60, **options)
        response.raise_for_status()
        return response

    def upload(self, file):
        """Returns Orthanc's own id of the study."""
        content = file if isinstance(file, bytes) else Path(file).read_bytes()
        return self.request("POST", "/instances", data=content).json()["ParentStudy"]

    def instances(self, study_uid):
        query = {"Level": "Instance", "Query": {"StudyInstanceUID": study_uid}}
        found = self.request("POST", "/tools/find", json=query).json()
        return [
            pydicom.dcmread(BytesIO(self.request("GET", f"/instances/{id}/file").content)) for id in found
        ]

    def write_settings(self, home):
        Path(home).mkdir(parents=True, exist_ok=True)
        (Path(home) / "pacs.toml").write_text(f"""
            [servers.web]
            url = "{self.url}/dicom-web"
            username = "{USERNAME}"
            password = "{PASSWORD}"

            [servers.dimse]
            url = "dicom://ORTHANC@127.0.0.1:{self.dicom_port}"

            [servers.move]
            url = "dicom://ORTHANC@127.0.0.1:{self.dicom_port}"
            retrieve = "move"
            move_port = {self.move_port}
            formats = ["dicom-sr", "dicom-pdf"]

            [listen]
            port = {self.listen_port}
            callers = {{ ORTHANC = "127.0.0.1" }}
        """)


@contextmanager
def running_orthanc(program, folder, **options):
    """`options` are keys of Orthanc's configuration."""
    require(PLUGIN.exists(), "Orthanc's DICOMweb plugin is not installed")
    orthanc = Orthanc(program, folder, options)
    try:
        orthanc.start()
        yield orthanc
    finally:
        orthanc.stop()
