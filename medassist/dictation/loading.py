"""The speech model is an extra, and is loaded on first use."""

import os
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING

from medassist.errors import MedAssistError

if TYPE_CHECKING:
    from medassist.dictation.transcriber import Transcriber

DEFAULT_MODEL = "openai/whisper-small.en"
_EXTRA = ("ctranslate2", "jellyfish", "silero_vad", "soundfile", "transformers")
_LOADING = Lock()


def require_extra() -> None:
    if not all(find_spec(module) for module in _EXTRA):
        raise MedAssistError(
            "Dictation is not installed. In MedAssist's folder, run: .venv/bin/pip install -e '.[dictation]'"
        )


def transcriber(model: str | None = None) -> "Transcriber":
    """One for the whole process. `model` is a name on the hub, or a folder."""
    require_extra()
    with _LOADING:
        return _loaded(model or os.environ.get("MEDASSIST_WHISPER") or DEFAULT_MODEL)


@cache
def _loaded(model: str) -> "Transcriber":
    from medassist.dictation.transcriber import Transcriber

    return Transcriber(model)
