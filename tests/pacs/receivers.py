"""Other people's HL7 and FHIR receivers, on loopback."""

import json
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.mllp import AbstractHandler, MLLPServer
from hl7apy.parser import parse_message

from tests.pacs.faulty import server_tls

MEDPLUM = Path(__file__).parents[2] / "node_modules/@medplum/fhir-router"


def ack(control_id, code="AA", more=""):
    return f"MSH|^~\\&|RIS||MEDASSIST||20260101||ACK^R01|1|P|2.5.1\rMSA|{code}|{control_id}\r{more}"


class _Results(AbstractHandler):
    def __init__(self, message, server):
        super().__init__(message)
        self._server = server

    def reply(self):
        message = parse_message(self.incoming_message, VALIDATION_LEVEL.TOLERANT, find_groups=False)
        self._server.received.append(message)
        return f"\x0b{self._server.answer(message.msh.msh_10.value)}\x1c\r"


@contextmanager
def running_hl7_receiver(certificate=None):
    """hl7apy's server. `answer` makes its reply from the control id, and `received` has the messages."""
    with MLLPServer("127.0.0.1", 0, {}) as server:
        server.handlers["ORU^R01^ORU_R01"] = (_Results, server)
        server.received, server.answer = [], ack
        if certificate:
            server.socket = server_tls(certificate).wrap_socket(server.socket, server_side=True)
        server.url = f"mllp{'s' * bool(certificate)}://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def running_fhir_server(node):
    """Gives its base URL."""
    with subprocess.Popen(
        [node, Path(__file__).with_name("fhir_server.js")], stdout=subprocess.PIPE
    ) as server:
        try:
            yield f"http://127.0.0.1:{json.loads(server.stdout.readline())['port']}"
        finally:
            server.kill()
