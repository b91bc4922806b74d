"""Following changes to the source, under `gradio app.py` and on a Space."""

import os
import sys
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import gradio as gr
from gradio.utils import SourceFileReloader, SpacesReloader, get_space, watchfn, watchfn_spaces


class _Restarter(SourceFileReloader):
    """Gradio would swap the page alone, and leave the routes behind it on the old code."""

    def swap_blocks(self, demo: gr.Blocks) -> None:
        # What is stored survives a kill.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def follow_changes(page: gr.Blocks, url: str, folders: Sequence[str]) -> None:
    """Starts what Gradio's own server would, for as long as the process lasts."""
    options: dict[str, Any] = {
        "app": page.app,
        "watch_dirs": list(folders),
        "watch_module": sys.modules["__main__"],
        "stop_event": threading.Event(),
        "demo_name": "demo",
    }
    if get_space():
        threading.Thread(target=watchfn_spaces, args=[SpacesReloader(**options)], daemon=True).start()
    elif folders:
        # The open tabs look for the new process on this port.
        os.environ["GRADIO_SERVER_PORT"] = str(urlsplit(url).port)
        module, file = os.environ["GRADIO_WATCH_MODULE_NAME"], os.environ["GRADIO_WATCH_DEMO_PATH"]
        restarter = _Restarter(watch_module_name=module, demo_file=file, **options)
        threading.Thread(target=watchfn, args=[restarter], daemon=True).start()
