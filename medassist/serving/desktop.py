"""The page in a window of its own."""

import os
import signal
import sys
from importlib.util import find_spec

from medassist.errors import MedAssistError


def has_screen() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def require_desktop() -> None:
    if find_spec("webview") is None:
        raise MedAssistError('--desktop needs pywebview. In the checkout, run: pip install ".[desktop]"')
    if not has_screen():
        raise MedAssistError("--desktop needs a screen, and DISPLAY is not set.")


def show_window(url: str) -> None:
    """Returns when the window is closed. macOS wants this on the main thread."""
    import webview

    # A toolkit's event loop swallows KeyboardInterrupt. What is stored survives a kill.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    webview.settings["ALLOW_DOWNLOADS"] = True
    webview.create_window(
        "MedAssist",
        url,
        width=1440,
        height=900,
        maximized=True,
        min_size=(800, 600),
        background_color="#000000",
        text_select=True,
    )
    try:
        webview.start(gui="qt" if sys.platform == "linux" and find_spec("qtpy") else None, private_mode=True)
    except webview.WebViewException as error:
        raise MedAssistError(f"The window cannot be opened: {error}") from error
