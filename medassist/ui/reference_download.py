"""Fetching Open-i's images in the background, with progress for the page."""

import logging
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from medassist.datasets.fetch import fetch_openi
from medassist.errors import MedAssistError

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 60.0, 3600.0
_FOR_VISITORS = "These cases' images could not be fetched yet. The server will try again."


@dataclass(frozen=True)
class DownloadState:
    running: bool = False
    stage: str = "Connecting"
    done: int = 0
    total: int | None = None
    error: str = ""
    complete: bool = False


class ReferenceDownload:
    def __init__(self, data: Path, url: str, unattended: bool = False) -> None:
        """An `unattended` download tries again by itself, and tells only the log why it failed."""
        self.state = DownloadState()
        self._data = data
        self._url = url
        self._unattended = unattended
        self._wait = FIRST_WAIT_SECONDS
        self._starting = threading.Lock()

    def start(self) -> None:
        """Does nothing while a download is running."""
        with self._starting:
            if not self.state.running:
                self.state = DownloadState(running=True)
                threading.Thread(target=self._run, name="reference images", daemon=True).start()

    def _run(self) -> None:
        outcome = DownloadState(error="The download failed. Fetch again to carry on.")
        try:
            fetch_openi(self._data, self._report, self._url)
            outcome = DownloadState(complete=True)
        except MedAssistError as error:
            outcome = DownloadState(error=str(error))
        finally:
            if outcome.error and self._unattended:
                self._try_again_later(outcome.error)
            else:
                self.state = outcome

    def _try_again_later(self, cause: str) -> None:
        logging.getLogger("medassist").warning("%s The next try is in %g s.", cause, self._wait)
        self.state = DownloadState(error=_FOR_VISITORS)
        timer = threading.Timer(self._wait, self.start)
        timer.daemon = True
        self._wait = min(2 * self._wait, LONGEST_WAIT_SECONDS)
        timer.start()

    def _report(self, stage: str, done: int, total: int | None) -> None:
        self.state = replace(self.state, stage=stage, done=done, total=total)
