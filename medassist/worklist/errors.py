"""The faults that a caller of the worklist tells apart."""

import errno
import logging
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from medassist.errors import MedAssistError

_FULL = "The disk is full, so this was not saved. Free some space and try again."


class Conflict(MedAssistError):
    """The report is no longer as the caller last saw it."""


class NotAllowed(MedAssistError):
    """The user's role does not allow this."""


class AnalysisFailed(MedAssistError):
    """The case is marked as failed, with this message."""


class Busy(MedAssistError):
    """There is no room for more work now."""


class NoSuchCase(MedAssistError):
    def __init__(self) -> None:
        super().__init__("This case is not in the worklist. It may have been deleted.")


class StorageError(MedAssistError):
    """The disk or the database failed."""


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        # The second is how a full disk shows when the database is opened.
        full = getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        raise StorageError(_FULL if full else f"The worklist's database failed: {error}.") from error
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise StorageError(_FULL if full else f"The worklist's folder cannot be used: {error}.") from error


def log_fault(what: str, error: BaseException) -> None:
    """Log where it happened, and leave out the message, which may quote a name or a report."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("medassist").error("%s: %s\n%s", what, type(error).__name__, frames)
