"""What a file is, from its first bytes. Its name decides nothing, except whether a fault is excused."""

import re
from pathlib import PurePath
from typing import Literal

from medassist.imaging.errors import ImageError, NotAnImage

HEAD_BYTES = 256
Kind = Literal["dicom", "picture", "zip"]

_KINDS: dict[Kind, re.Pattern[bytes]] = {
    # Without a preamble, DICOM starts with a low tag of group 0000, 0002 or 0008.
    "dicom": re.compile(rb".{128}DICM|DICM|[\x02\x08]\0[\0-\x60]\0|\0\x08\0[\0-\x60]|\0{4}\x04\0\0\0", re.S),
    "picture": re.compile(
        rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP|GIF8[79]a", re.S
    ),
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
}
_OTHER_IMAGES = {
    rb".{4}ftyp(hei|mif|avi)": "a HEIC or AVIF picture",
    rb"\0\0\0\x0cjP|\xff\x4f\xff\x51": "a bare JPEG 2000 picture",
}
_OTHER_FILES = {
    rb"%PDF": "a PDF document",
    rb"\x1f\x8b|7z\xbc|Rar!|BZh|\xfd7zXZ": "a compressed archive of a kind other than zip",
    rb".{4}ftyp|RIFF": "a video or a sound",
    rb"MZ|\x7fELF": "a program",
    rb"(\xef\xbb\xbf)?\s*<": "a web page or XML",
    rb"\xff\xfe|\xfe\xff|[^\0-\x08\x0e-\x1a]+\Z": "text",
}
_IMAGE_SUFFIXES = {".dcm", ".dicom", ".ima", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"}
_ACCEPTED = "Use DICOM, PNG, JPEG, TIFF, BMP or WebP."


def kind_of(head: bytes) -> Kind | None:
    return next((kind for kind, pattern in _KINDS.items() if pattern.match(head)), None)


def refusal(head: bytes, name: str) -> ImageError:
    """Says what a file of no readable kind is. One that should have been an image is not a mere stray."""
    if not head:
        # A CD's images have no extension, so an empty file without one may be a lost view.
        is_stray = PurePath(name).suffix.lower() not in {"", *_IMAGE_SUFFIXES}
        return (NotAnImage if is_stray else ImageError)("the file is empty.")
    if what := _first_match(_OTHER_IMAGES, head):
        return ImageError(f"this is {what}, which cannot be read. {_ACCEPTED}")
    what = "a zip archive" if kind_of(head) == "zip" else _first_match(_OTHER_FILES, head)
    error = ImageError if PurePath(name).suffix.lower() in _IMAGE_SUFFIXES else NotAnImage
    return error(f"this is {what or 'a file of an unknown kind'}, not an image. {_ACCEPTED}")


def _first_match(descriptions: dict[bytes, str], head: bytes) -> str:
    return next((what for pattern, what in descriptions.items() if re.match(pattern, head, re.S)), "")
