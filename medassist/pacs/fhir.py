"""Delivers a report to a FHIR R4 server, as one transaction."""

import json
import re
from contextlib import AbstractContextManager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import requests

from medassist.imaging.limits import MB
from medassist.pacs.errors import Refused
from medassist.pacs.http import connected
from medassist.pacs.settings import Server

Json = dict[str, Any]

_MEDIA_TYPE = "application/fhir+json"
_LONGEST_REPLY = 50 * MB
_WITH_A_REASON = (HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED, 422)


class FhirReceiver:
    def __init__(self, server: Server) -> None:
        self._server, self._base = server, server.url.rstrip("/")

    def echo(self) -> None:
        with self._session() as session:
            reply = session.get(f"{self._base}/metadata", headers={"Accept": _MEDIA_TYPE})
            reply.raise_for_status()
            if not reply.json()["fhirVersion"].startswith("4."):
                raise Refused("The server speaks another version of FHIR than R4.")

    def deliver(self, export: bytes) -> str:
        """Gives the DiagnosticReport's id."""
        bundle = json.loads(export)
        entries = [entry | {"request": _request(entry["resource"])} for entry in bundle["entry"]]
        transaction = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
        headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE, "Prefer": "return=minimal"}
        with self._session() as session:
            reply = session.post(self._base, json=transaction, headers=headers)
            if reply.status_code in _WITH_A_REASON:
                raise Refused(
                    f"The FHIR server refused the report (HTTP {reply.status_code}{_codes(reply)})."
                )
            reply.raise_for_status()
            statuses = [entry["response"]["status"] for entry in reply.json().get("entry", ())]
            if len(statuses) != len(entries) or not all(status.startswith("2") for status in statuses):
                raise Refused("The FHIR server did not confirm every part of the report.")
        return entries[0]["resource"]["id"]

    def _session(self) -> AbstractContextManager[requests.Session]:
        return connected(self._server, _LONGEST_REPLY, "FHIR server", "FHIR")


def _request(resource: Json) -> Json:
    """Ids come from the case's, so a repeat or an amendment replaces what went before."""
    kind, identifier = resource["resourceType"], resource.get("identifier", [{}])[0]
    # Without its issuer, an id may be another hospital's patient's.
    if kind == "Patient" and "system" in identifier:
        value = quote(re.sub(r"[\\|,$]", r"\\\g<0>", identifier["value"]), safe="")
        return {"method": "POST", "url": kind, "ifNoneExist": f"identifier={identifier['system']}|{value}"}
    return {"method": "PUT", "url": f"{kind}/{resource['id']}"}


def _codes(reply: requests.Response) -> str:
    """The server's own words may quote the patient, so only the standard's codes are passed on."""
    with suppress(ValueError, KeyError, TypeError):
        codes = dict.fromkeys(issue["code"] for issue in reply.json()["issue"])
        return "".join(f", {code}" for code in codes if re.fullmatch("[a-z-]{1,20}", code))
    return ""
