"""What a JPEG, JPEG-LS or JPEG 2000 stream says about itself.

Decoders allocate whatever a stream claims, and some paint a missing end grey, so both are checked first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from struct import unpack_from
from typing import Literal

import numpy as np

from medassist.imaging.errors import TRUNCATED, ImageError
from medassist.imaging.levels import Samples

_END = b"\xff\xd9"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_2000_TILE = b"\xff\x90\x00\x0a"
_FRAME_MARKERS = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}
_JFIF, _ADOBE, _START_OF_SCAN = 0xE0, 0xEE, 0xDA

Codec = Literal["jpeg", "jpeg-lossless", "jpeg-ls", "jpeg-2000"]
_CODECS: dict[int, Codec] = {0xC3: "jpeg-lossless", 0xF7: "jpeg-ls"}


@dataclass(frozen=True)
class Codestream:
    codec: Codec
    rows: int
    columns: int
    components: int
    bits: int
    signed: bool = False
    colour: Literal["RGB", "YBR", ""] = ""
    """What the decoded components are, where the stream says so."""


def describe(data: bytes) -> Codestream:
    """Raises unless the stream is whole."""
    if data.startswith(b"\xff\xd8"):
        return _describe_jpeg(data)
    if _JPEG_2000_START in data[:65536]:
        return _describe_jpeg_2000(data, data.index(_JPEG_2000_START))
    raise ImageError("the file is damaged: its compressed pixels are not JPEG, JPEG-LS or JPEG 2000.")


def whole_jpeg(data: bytes, bits: int, decode: Callable[[bytes], Samples]) -> Samples:
    """`decode(data)`, unless the stream was cut and then closed properly.

    libjpeg paints what is missing mid-grey. If the image ends so, further bytes tell the two apart: only a
    decoder that ran short will use them.
    """
    samples = decode(data)
    if np.all(samples[-1, -1] == 1 << bits - 1):
        end = data.rindex(_END)
        if not np.array_equal(samples, decode(data[:end] + b"\x5a" * 256 + data[end:])):
            raise ImageError(TRUNCATED)
    return samples


def _describe_jpeg(data: bytes) -> Codestream:
    segments, position = {}, 2
    while _START_OF_SCAN not in segments:
        position = data.find(b"\xff", position)
        if not 0 <= position <= len(data) - 4:
            raise ImageError(TRUNCATED)
        marker, length = unpack_from(">xBH", data, position)
        if marker == 0xFF:
            position += 1
            continue
        segments[marker] = data[position + 4 : position + 2 + length]
        position += 2 + length
    if data.find(_END, position) < 0:
        raise ImageError(TRUNCATED)
    marker = next((marker for marker in segments if marker in _FRAME_MARKERS), None)
    if marker is None:
        raise ImageError("the file is damaged: its JPEG stream has no frame.")
    bits, rows, columns, components = unpack_from(">BHHB", segments[marker])
    codec = _CODECS.get(marker, "jpeg")
    colour: Literal["RGB", "YBR", ""] = ""
    if segments[marker][6::3] == b"RGB":
        colour = "RGB"
    elif segments.get(_ADOBE, b"").startswith(b"Adobe") and len(segments[_ADOBE]) >= 12:
        colour = "YBR" if segments[_ADOBE][11] else "RGB"
    elif codec == "jpeg" and (_JFIF in segments or len(set(segments[marker][7::3])) > 1):
        colour = "YBR"
    return Codestream(codec, rows, columns, components, bits, colour=colour)


def _describe_jpeg_2000(data: bytes, start: int) -> Codestream:
    if data.rfind(_END) < data.rfind(_JPEG_2000_TILE) or _JPEG_2000_TILE not in data:
        raise ImageError(TRUNCATED)
    right, bottom, left, top = unpack_from(">4I", data, start + 8)
    components, depth = unpack_from(">HB", data, start + 40)
    coding_style = data.index(b"\xff\x52", start + 42 + 3 * components)
    # The decoder undoes a colour transform, which leaves RGB.
    colour: Literal["RGB", ""] = "RGB" if data[coding_style + 8] else ""
    return Codestream(
        "jpeg-2000", bottom - top, right - left, components, depth % 128 + 1, depth > 127, colour
    )
