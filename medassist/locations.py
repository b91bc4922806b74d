"""Where the shipped files and the user's own files are."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent
ASSETS = _SHIPPED / "assets"
CHECKPOINTS = _SHIPPED / "checkpoints"


def home_folder(home: str | Path | None = None) -> Path:
    """The folder of everything that the user stores."""
    chosen = home or os.environ.get("MEDASSIST_HOME") or user_data_path("medassist", appauthor=False)
    return Path(chosen).expanduser()


def data_folder(data: str | Path | None = None, home: str | Path | None = None) -> Path:
    """The folder that holds the collections: `openi`, `nih` and so on."""
    return Path(data or os.environ.get("MEDASSIST_DATA") or home_folder(home) / "data").expanduser()
