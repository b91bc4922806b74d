"""An archive over DICOMweb: QIDO-RS, WADO-RS and STOW-RS."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from io import BytesIO
from time import monotonic
from typing import Any

import requests
import urllib3
from dicomweb_client.api import DICOMwebClient
from pydicom import Dataset, uid
from pynetdicom.status import STORAGE_SERVICE_CLASS_STATUS

from medassist.imaging.dicom.tags import text, values
from medassist.imaging.limits import MB, Limits
from medassist.pacs.archive import NOT_IMAGE_MODALITIES, STUDY_FIELDS, Instance, may_be_image
from medassist.pacs.errors import NotOffered, PacsError, Refused
from medassist.pacs.paging import all_studies, paged, parsed
from medassist.pacs.settings import Server

_TIMEOUTS_PER_REPLY = 10
_PATIENT_KEYS = ("PatientName", "PatientID")
_NOT_OFFERED = (403, 404, 405, 501)


class WebArchive:
    def __init__(self, server: Server, limits: Limits) -> None:
        self._server = server
        self._limits = limits

    def echo(self) -> None:
        with self._client() as client:
            for reply in client.search_for_studies(limit=1):
                parsed(reply, ("StudyInstanceUID",))

    def find(self, keys: dict[str, str]) -> Generator[Dataset, None, None]:
        if not self._server.patient_in_url:
            # QIDO-RS puts its keys in the URL, which servers and proxies log. The caller matches these.
            keys = {keyword: value for keyword, value in keys.items() if keyword not in _PATIENT_KEYS}
        with self._client() as client:
            yield from all_studies(partial(client.search_for_studies, fields=STUDY_FIELDS), keys)

    def images(self, study_uid: str) -> Generator[Instance, None, None]:
        with self._client() as client:
            fields = ("SeriesInstanceUID", "Modality")
            for series in paged(partial(client.search_for_series, study_uid), fields):
                if text(series, "Modality") not in NOT_IMAGE_MODALITIES:
                    series_uid = text(series, "SeriesInstanceUID")
                    search = partial(client.search_for_instances, study_uid, series_uid)
                    for image in filter(may_be_image, paged(search, ("SOPInstanceUID", "SOPClassUID"))):
                        yield Instance(study_uid, series_uid, text(image, "SOPInstanceUID"))

    def retrieve(self, images: list[Instance], keep: Callable[[str, bytes], None]) -> None:
        with self._client() as client:
            for image in images:
                fetch = partial(client.retrieve_instance, image.study_uid, image.series_uid, image.uid)
                try:
                    dataset = fetch(media_types=(("application/dicom", "*"),))
                except requests.HTTPError as error:
                    if _status(error) not in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_ACCEPTABLE):
                        raise
                    # Every archive must offer this one.
                    dataset = fetch(media_types=(("application/dicom", uid.ExplicitVRLittleEndian),))
                file = BytesIO()
                dataset.save_as(file)
                keep(text(dataset, "SOPInstanceUID"), file.getvalue())

    def store(self, dataset: Dataset) -> bool:
        with self._client() as client:
            try:
                reply = client.store_instances([dataset])
            except requests.HTTPError as error:
                if error.response is not None and error.response.status_code == HTTPStatus.CONFLICT:
                    with suppress(ValueError, TypeError, AttributeError, KeyError):
                        _raise_failure(Dataset.from_json(error.response.json()), "HTTP 409, ")
                raise
        _raise_failure(reply)
        stored = [text(item, "ReferencedSOPInstanceUID") for item in values(reply, "ReferencedSOPSequence")]
        return dataset.SOPInstanceUID in stored

    def holds(self, instance: Instance) -> bool:
        with self._client() as client:
            keys = {"SOPInstanceUID": instance.uid}
            try:
                replies = client.search_for_instances(
                    instance.study_uid, instance.series_uid, search_filters=keys
                )
            except requests.HTTPError as error:
                # Some archives answer so for a series that they do not have.
                if _status(error) != HTTPStatus.NOT_FOUND:
                    raise
                client.search_for_studies(limit=1)
                return False
            return any(
                text(parsed(reply, tuple(keys)), "SOPInstanceUID") == instance.uid for reply in replies
            )

    @contextmanager
    def _client(self) -> Iterator[DICOMwebClient]:
        """The libraries' own messages quote the URL, so none is passed on."""
        server = self._server
        try:
            with _Session(server, self._limits.file_bytes + MB) as session:
                client = DICOMwebClient(server.url.rstrip("/"), session, permissive_uid=True)
                client.set_http_retry_params(retry=False)
                yield client
        except PacsError:
            raise
        except requests.HTTPError as error:
            raise _refusal(_status(error)) from None
        except (requests.exceptions.SSLError, urllib3.exceptions.SSLError):
            raise PacsError("TLS failed: the PACS's certificate is not trusted, or ours is not.") from None
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise PacsError(f"The PACS did not answer within {server.timeout:g} s.") from None
        except (requests.ConnectionError, urllib3.exceptions.HTTPError):
            raise PacsError("The PACS cannot be reached, or broke off the connection.") from None
        except Exception as error:  # the parsers raise many types on a reply that is not DICOMweb
            raise PacsError(f"The PACS's reply is not valid DICOMweb ({type(error).__name__}).") from None


class _Session(requests.Session):
    """Talks to the configured address alone, and bounds each reply in size and in time."""

    def __init__(self, server: Server, most_bytes: int) -> None:
        super().__init__()
        self._timeout, self._most_bytes = server.timeout, most_bytes
        self.trust_env = False
        self.verify = str(server.ca_file) if server.ca_file else True
        if server.certificate_file:
            self.cert = (str(server.certificate_file), str(server.key_file or server.certificate_file))
        if token := server.current_token():
            self.headers["Authorization"] = f"Bearer {token}"
        elif server.username:
            login = f"{server.username}:{server.password.get_secret_value()}"
            self.headers.update(urllib3.make_headers(basic_auth=login, basic_auth_encoding="utf-8"))
        self.headers["Accept"] = "application/dicom+json"

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        # dicomweb-client names the host without its port.
        request.headers.pop("Host", None)
        deadline = monotonic() + _TIMEOUTS_PER_REPLY * self._timeout
        adapter = self.get_adapter(request.url or "")
        with adapter.send(request, True, self._timeout, self.verify or True, self.cert) as response:
            content = bytearray()
            while chunk := response.raw.read1(MB, decode_content=True):
                content += chunk
                if len(content) > self._most_bytes:
                    raise PacsError(f"The PACS's reply is past the limit of {self._most_bytes // MB} MB.")
                if monotonic() > deadline:
                    raise requests.Timeout
        if response.is_redirect:
            raise Refused("The PACS redirects elsewhere. Put its final address in the settings.")
        response._content = bytes(content)
        # dicomweb-client knows a JSON or XML reply only without parameters.
        if not response.headers.get("Content-Type", "multipart").lower().startswith("multipart"):
            response.headers["Content-Type"] = response.headers["Content-Type"].partition(";")[0].strip()
        return response


def _raise_failure(reply: Dataset, status: str = "") -> None:
    """The archive's own comment may quote the patient, so the code's standard meaning is given instead."""
    for failure in values(reply, "FailedSOPSequence"):
        code = failure.get("FailureReason") or 0
        _, meaning = STORAGE_SERVICE_CLASS_STATUS.get(code, ("", ""))
        raise Refused(f"The PACS refused the report ({status}reason {code:04X}{meaning and f': {meaning}'}).")


def _status(error: requests.HTTPError) -> int:
    return 0 if error.response is None else error.response.status_code


def _refusal(status: int) -> PacsError:
    advice = " Check the login in the settings." if status in (401, 403) else ""
    message = f"The PACS answered HTTP {status}.{advice}"
    if status in _NOT_OFFERED:
        return NotOffered(message)
    return Refused(message) if status < 500 else PacsError(message)
