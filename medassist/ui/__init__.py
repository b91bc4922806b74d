"""The reading room: a Gradio page that holds the scripts in `assets/`, and the API that they call."""

from medassist.ui.api import api_router
from medassist.ui.page import LAUNCH_OPTIONS, build_page
from medassist.ui.room import Desk, Room

__all__ = ["LAUNCH_OPTIONS", "Desk", "Room", "api_router", "build_page"]
