"""The user's letterhead, from `letterhead.toml` in the home."""

import io
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import PIL.Image
import PIL.ImageOps

from medassist.errors import MedAssistError
from medassist.locations import home_folder

FORMAT_VERSION = 1
PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
_SETTINGS = ("name", "address", "logo", "paper")
_LOGO_PIXELS = (600, 240)


@dataclass(frozen=True)
class Letterhead:
    name: str = ""
    """When empty, the study's institution."""
    address: str = ""
    logo: bytes = field(default=b"", repr=False)
    """A PNG."""
    paper: str = "a4"

    def __post_init__(self) -> None:
        if self.paper not in PAPERS_MM:
            raise MedAssistError(f"paper is {self.paper!r}, and must be {' or '.join(PAPERS_MM)}")


def load_letterhead(home: str | Path | None = None) -> Letterhead:
    path = home_folder(home) / "letterhead.toml"
    if not path.exists():
        return Letterhead()
    try:
        return _from_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent)
    except UnicodeDecodeError as error:
        raise MedAssistError(f"{path}: save the file as UTF-8") from error
    except (MedAssistError, OSError, tomllib.TOMLDecodeError) as error:
        raise MedAssistError(f"{path}: {error}") from error


def _from_settings(settings: dict[str, object], folder: Path) -> Letterhead:
    version = settings.pop("version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise MedAssistError(f"version is {version!r}, and this MedAssist reads version {FORMAT_VERSION}")
    texts = {}
    for key, value in settings.items():
        if key not in _SETTINGS:
            raise MedAssistError(f"{key!r} is not a setting. The settings are {', '.join(_SETTINGS)}")
        if not isinstance(value, str):
            raise MedAssistError(f"{key} must be text in quotes")
        texts[key] = value.strip()
    return Letterhead(
        name=texts.get("name", ""),
        address=texts.get("address", ""),
        logo=_read_logo(folder / Path(texts["logo"]).expanduser()) if texts.get("logo") else b"",
        paper=texts.get("paper", "a4").lower(),
    )


def _read_logo(path: Path) -> bytes:
    try:
        with PIL.Image.open(path, formats=("PNG", "JPEG")) as original:
            logo = PIL.ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise MedAssistError(f"the logo cannot be read as a PNG or a JPEG: {error}") from error
    logo.thumbnail(_LOGO_PIXELS)
    png = io.BytesIO()
    logo.save(png, "PNG", icc_profile=None)
    return png.getvalue()
