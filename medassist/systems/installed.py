"""The trained systems in a home."""

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from medassist.errors import MedAssistError
from medassist.locations import CHECKPOINTS
from medassist.systems.catalog import DESCRIPTION, SHIPPED, SYSTEMS

if TYPE_CHECKING:
    from medassist.systems.trained import Trained


class Installed:
    def __init__(self, home: Path) -> None:
        self.folder = home / "systems"
        self._loaded: dict[Path, tuple[int, Trained]] = {}
        self._lock = Lock()

    def names(self) -> list[str]:
        found = sorted(path.parent.name for path in self.folder.glob(f"*/{DESCRIPTION}"))
        return [name for name in SYSTEMS if name in found] + [name for name in found if name not in SYSTEMS]

    def load(self, folder: Path) -> "Trained":
        """Read again only after it has been trained again."""
        from medassist.systems.trained import load_system

        with self._lock:
            stamp = (folder / DESCRIPTION).stat().st_mtime_ns
            if folder not in self._loaded or self._loaded[folder][0] != stamp:
                self._loaded[folder] = stamp, load_system(folder)
            return self._loaded[folder][1]

    def locate(self, checkpoint: str | Path | None) -> Path:
        """The folder that `--checkpoint` means: itself, or that of the system of this name."""
        name = str(checkpoint or SHIPPED)
        if any(Path(name, file).is_file() for file in ("model.json", DESCRIPTION)):
            return Path(name)
        if name in (SHIPPED, "medassist"):
            return CHECKPOINTS
        if name in self.names():
            return self.folder / name
        if others := [each for each in self.names() if each.startswith(f"{name}-")]:
            raise MedAssistError(f"No system is installed as {name}. Did you mean {' or '.join(others)}?")
        if name in SYSTEMS:
            raise MedAssistError(
                f"{name} has not been trained in this home. Run: medassist train --system {name}"
            )
        return Path(name)
