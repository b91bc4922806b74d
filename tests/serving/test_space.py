import json
from http.server import BaseHTTPRequestHandler
from importlib.metadata import version
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from medassist.cli import main
from medassist.serving.zero_gpu import ZeroGpuAssistant
from tests.serving.clients import APP, launched, local_server, upload
from tests.worklist.samples import StandIn, wait_until


@pytest.fixture
def space(tmp_path):
    assert main(["space", str(tmp_path / "space")]) == 0
    return tmp_path / "space"


def test_the_folder_holds_what_a_space_needs_and_no_more(space):
    front = yaml.safe_load((space / "README.md").read_text("utf-8").split("---\n")[1])
    assert (front["sdk"], front["sdk_version"], front["app_file"]) == ("gradio", version("gradio"), "app.py")
    assert len(front["short_description"]) <= 60
    assert (space / "requirements.txt").read_text() == APP.with_name("requirements.txt").read_text()
    names = {path.name for path in space.iterdir()}
    assert names == {"README.md", "app.py", "requirements.txt", "medassist", "assets", "checkpoints"}
    assert list(space.rglob("*.safetensors")) and not list(space.rglob("*.pyc"))


def test_only_its_own_folder_is_written_over(space, tmp_path, capsys):
    (space / "medassist/stale.py").touch()
    assert main(["space", str(space)]) == 0
    assert not (space / "medassist/stale.py").exists()
    assert main(["space", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err and not (tmp_path / "app.py").exists()


def test_zero_gpu_charges_the_visitor_and_falls_back_to_the_cpu(home, dicom):
    from gradio.context import LocalContext

    from medassist.imaging import read_case

    on_cpu, on_gpu = StandIn(home), StandIn(home)

    def lend(case, **options):
        if LocalContext.request.get().headers.get("x-ip-token") != "has quota":
            raise RuntimeError("Out of quota.")
        return on_gpu.analyze(case, **options)

    assistant = ZeroGpuAssistant(on_cpu, lend)
    for token, device, counts in (("has quota", "cuda", (1, 0)), ("has none", "cpu", (1, 1))):
        assert assistant.charged_to({"x-ip-token": token}).analyze(read_case(dicom), force=True).draft
        assert (assistant.device.type, (len(on_gpu.analysed), len(on_cpu.analysed))) == (device, counts)


@pytest.mark.slow
@pytest.mark.parametrize("zero_gpu", [False, True])
def test_the_folder_runs_as_a_space(space, tmp_path, home, publisher, connect, chest_dicom, stack, zero_gpu):
    calls = []

    class HostWithNoFreeGpu(BaseHTTPRequestHandler):
        def do_POST(self):
            address = urlsplit(self.path)
            calls.append((address.path, parse_qs(address.query).get("token")))
            self.send_response(503 if address.path == "/schedule" else 200)
            self.end_headers()
            self.wfile.write(json.dumps({}).encode())

    environment = {"SPACE_ID": "test/space", "SYSTEM": "spaces", "MEDASSIST_OPENI_URL": publisher}
    if zero_gpu:
        host = stack.enter_context(local_server(HostWithNoFreeGpu))
        environment |= {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": host}
        environment |= {"ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offload")}
    with launched(tmp_path, script=space / "app.py", MEDASSIST_HOME=str(home), **environment) as server:
        visitor = connect(server.url)
        visitor.headers["X-IP-Token"] = "test-token"
        visitor.get("")
        case = upload(visitor, chest_dicom)
        assert visitor.get(f"room/cases/{case}/analysis").json()["record"]["sections"]["findings"]
        wait_until(lambda: visitor.get("room/status").json()["references"]["complete"])
        assert visitor.get("config").json()["space_id"] is None
    assert [path.name for path in home.glob("data/openi/images/*")] == ["CXR1_IM-0001-1001.png"]
    assert (server.attempts.read_text(), list(home.glob("demo/visits/*"))) == ("", [])
    assert calls == ([("/startup-report", None), ("/schedule", ["test-token"])] if zero_gpu else [])
