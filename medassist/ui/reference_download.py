"""Fetching Open-i's images in the background, with progress for the page."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

from medassist.datasets.fetch import fetch_openi
from medassist.errors import MedAssistError


@dataclass(frozen=True)
class DownloadState:
    running: bool = False
    stage: str = "Connecting"
    done: int = 0
    total: int | None = None
    error: str = ""
    complete: bool = False


class ReferenceDownload:
    def __init__(self, data: Path, url: str) -> None:
        self.state = DownloadState()
        self._data = data
        self._url = url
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
            self.state = outcome

    def _report(self, stage: str, done: int, total: int | None) -> None:
        self.state = replace(self.state, stage=stage, done=done, total=total)
