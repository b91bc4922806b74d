"""The PACS as the page sees it, joined to a worklist."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Self

from pydicom import dcmread

from medassist.errors import MedAssistError
from medassist.pacs import transfer
from medassist.pacs.archive import Archive, Found, StudyQuery
from medassist.pacs.dimse import DimseArchive
from medassist.pacs.errors import PacsError, Refused
from medassist.pacs.outbox import Delivery, Outbox
from medassist.pacs.settings import Server, Settings, load_settings
from medassist.pacs.web import WebArchive
from medassist.worklist import Imported, NoSuchCase, StorageError, Worklist
from medassist.worklist.errors import log_fault

_LOOK_EVERY_S = 5


class Pacs:
    """`server` is a name from the settings; None is the first."""

    def __init__(self, worklist: Worklist, settings: Settings) -> None:
        self.servers = tuple(settings.servers)
        self._worklist = worklist
        self._settings = settings
        self._outbox = Outbox(worklist.home / "outbox.sqlite")
        self._sending: set[int] = set()
        self._guard = threading.Lock()
        self._closing = threading.Event()
        self._courier = threading.Thread(target=self._keep_trying, name="outbox", daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Begin to retry what waits in the outbox."""
        self._courier.start()

    def close(self) -> None:
        self._closing.set()
        if self._courier.is_alive():
            # A try that hangs can be abandoned: its report is still in the outbox.
            self._courier.join(_LOOK_EVERY_S)

    def echo(self, server: str | None = None) -> None:
        self._archive(server).echo()

    def find(self, query: StudyQuery, server: str | None = None, limit: int = 100) -> Found:
        return transfer.find(self._archive(server), query, limit)

    def fetch(self, study_uid: str, user: str | None = None, server: str | None = None) -> Imported:
        self._worklist.require_room()
        with self._worklist.scratch() as folder:
            paths = transfer.fetch(self._archive(server), study_uid, folder, self._worklist.limits)
            named = [(path, f"PACS image {number:02}") for number, path in enumerate(paths, 1)]
            return self._worklist.import_files(named, user)

    def send(self, case_id: str, user: str | None = None, server: str | None = None) -> tuple[Delivery, ...]:
        """Queues the latest signed version and tries once. What fails waits, with its `error`."""
        name, settings = self._server(server)
        signed = [report.version for report in self._worklist.versions(case_id) if report.signature]
        if not signed:
            raise PacsError("Sign the report before sending it.")
        queued = [self._outbox.add(case_id, signed[-1], format, name, user) for format in settings.formats]
        self._try_each(queued)
        return tuple(self._outbox.get(delivery.id) for delivery in queued)

    def deliveries(self, case_id: str | None = None) -> tuple[Delivery, ...]:
        """All of one case, or all that wait."""
        listed = self._outbox.of_case(case_id) if case_id else self._outbox.waiting()
        return tuple(delivery for delivery in listed if self._still_has_case(delivery))

    def retry(self, delivery_id: int) -> Delivery:
        self._try_each([self._outbox.get(delivery_id)])
        return self._outbox.get(delivery_id)

    def cancel(self, delivery_id: int, user: str | None = None) -> None:
        with self._guard:
            delivery = self._outbox.get(delivery_id)
            if delivery.state == "sent" or delivery.id in self._sending:
                raise PacsError("This report has been sent, or is being sent.")
            self._outbox.remove(delivery)
        self._worklist.note(delivery.case_id, "sending cancelled", user, _described(delivery))

    def _keep_trying(self) -> None:
        look = self._outbox.waiting
        while not self._closing.is_set():
            try:
                self._try_each(look())
            except Exception as error:  # The reports still wait, so the courier must live on.
                log_fault("The outbox could not be worked through", error)
            look = self._outbox.due
            self._closing.wait(_LOOK_EVERY_S)

    def _try_each(self, deliveries: Iterable[Delivery]) -> None:
        down: dict[str, str] = {}
        for delivery in deliveries:
            if self._closing.is_set() or not self._claim(delivery):
                continue
            try:
                if delivery.server in down:
                    self._outbox.mark_failed(delivery, down[delivery.server])
                elif self._still_has_case(delivery):
                    self._deliver(delivery)
            except MedAssistError as error:
                # One time-out for each server, not one for each report.
                if type(error) is PacsError:
                    down[delivery.server] = str(error)
                self._outbox.mark_failed(delivery, str(error))
            except Exception as error:  # One report's fault must not hold up the others.
                log_fault("A report could not be sent", error)
                self._outbox.mark_failed(delivery, f"Sending failed ({type(error).__name__}).")
            finally:
                self._sending.discard(delivery.id)

    def _claim(self, delivery: Delivery) -> bool:
        """False if it was sent or cancelled since it was listed, or another thread is sending it."""
        with self._guard:
            waits = any(d.id == delivery.id and not d.sent for d in self._outbox.of_case(delivery.case_id))
            if not waits or delivery.id in self._sending:
                return False
            self._sending.add(delivery.id)
            return True

    def _deliver(self, delivery: Delivery) -> None:
        archive = self._archive(delivery.server)
        export = self._worklist.export(
            delivery.case_id, delivery.format, delivery.user, version=delivery.version
        )
        report = dcmread(BytesIO(export.content))
        transfer.deliver(archive, report)
        self._outbox.mark_sent(delivery, report.SOPInstanceUID)
        with suppress(StorageError):
            self._worklist.note(delivery.case_id, "sent to PACS", delivery.user, _described(delivery))

    def _still_has_case(self, delivery: Delivery) -> bool:
        try:
            self._worklist.record(delivery.case_id)
        except NoSuchCase:
            self._outbox.remove(delivery)
            return False
        return True

    def _server(self, name: str | None) -> tuple[str, Server]:
        name = name or self.servers[0]
        if name not in self.servers:
            raise Refused(f"The settings name no such PACS. They have: {', '.join(self.servers)}.")
        return name, self._settings.servers[name]

    def _archive(self, name: str | None) -> Archive:
        _, server = self._server(name)
        if server.is_web:
            return WebArchive(server, self._worklist.limits)
        return DimseArchive(server, self._settings.ae_title, self._worklist.limits)


def open_pacs(worklist: Worklist) -> Pacs | None:
    """None when the settings name no server."""
    settings = load_settings(worklist.home)
    return Pacs(worklist, settings) if settings.servers else None


def _described(delivery: Delivery) -> str:
    return f"{delivery.format}, version {delivery.version}, to {delivery.server}"
