"""A DICOM file's tags, and where its pixels are, in bounded time and memory."""

import os
import zlib
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO, cast

from pydicom import Dataset, uid
from pydicom.filereader import read_dataset
from pydicom.fileutil import read_undefined_length_value
from pydicom.tag import BaseTag, SequenceDelimiterTag

from medassist.imaging.dicom.header import header_of
from medassist.imaging.dicom.tags import number, text
from medassist.imaging.errors import TRUNCATED, ImageError, NotAnImage
from medassist.imaging.limits import MB, Limits

UNDEFINED_LENGTH = 0xFFFFFFFF
_PIXEL_TAGS = {0x7FE00008: "FloatPixelData", 0x7FE00009: "DoubleFloatPixelData", 0x7FE00010: "PixelData"}
_HEADER_BYTES = 32 * MB
_HEADER_READS = 50_000


@dataclass(frozen=True)
class PixelElement:
    keyword: str
    vr: str
    offset: int
    length: int


@dataclass(frozen=True)
class Parsed:
    dataset: Dataset
    syntax: uid.UID
    stream: BinaryIO
    element: PixelElement

    @property
    def rows(self) -> int:
        return int(number(self.dataset, "Rows", 0))

    @property
    def columns(self) -> int:
        return int(number(self.dataset, "Columns", 0))

    @property
    def frames(self) -> int:
        return int(number(self.dataset, "NumberOfFrames", 1)) or 1


def parse(stream: BinaryIO, limits: Limits) -> Parsed:
    head = stream.read(132)
    stream.seek(132 if head[128:] == b"DICM" else 4 if head[:4] == b"DICM" else 0)
    meta = read_dataset(_Metered.of(stream), False, True, stop_when=lambda tag, *_: tag.group != 2)
    _require_image_class(text(meta, "MediaStorageSOPClassUID"))
    syntax = uid.UID(text(meta, "TransferSyntaxUID"))
    start = stream.tell()
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        return _parse_deflated(stream, limits)
    if not syntax:
        big_endian = stream.read(2) == b"\0\x08"
        syntax = uid.ExplicitVRBigEndian if big_endian else uid.ExplicitVRLittleEndian
        stream.seek(start)
    return _whole(_parse_dataset(stream, syntax, limits))


def _parse_dataset(stream: BinaryIO, syntax: uid.UID, limits: Limits) -> Parsed:
    found: list[PixelElement] = []

    def at_pixels(tag: BaseTag, vr: str | None, length: int) -> bool:
        if tag in _PIXEL_TAGS:
            found.append(PixelElement(_PIXEL_TAGS[tag], vr or "OW", stream.tell(), length))
        return bool(found)

    metered = _Metered.of(stream)
    # A command set that a receiver left in is implicit, whatever follows it.
    read_dataset(metered, True, True, stop_when=lambda tag, *_: tag.group != 0)
    implicit, little = syntax == uid.ImplicitVRLittleEndian, syntax != uid.ExplicitVRBigEndian
    dataset = read_dataset(metered, implicit, little, stop_when=at_pixels)
    if not found or not found[0].length:
        _require_image_class(text(dataset, "SOPClassUID"))
        reason = "this is a DICOM header without pixel data: the image was removed, or is truncated."
        raise ImageError(reason, header=header_of(dataset))
    parsed = Parsed(dataset, syntax, stream, found[0])
    limits.check_image(parsed.rows, parsed.columns, parsed.frames)
    return parsed


def _parse_deflated(stream: BinaryIO, limits: Limits) -> Parsed:
    """Inflates the header first, and then no more than the image that it declares."""
    inflater, inflated = zlib.decompressobj(-zlib.MAX_WBITS), BytesIO()

    def inflate_to(size: int) -> None:
        inflated.seek(0, os.SEEK_END)
        while not inflater.eof and inflated.tell() < size:
            packed = inflater.unconsumed_tail or stream.read(1 << 16)
            if not inflated.write(inflater.decompress(packed, MB)) and not packed:
                raise ImageError(TRUNCATED)
        inflated.seek(0)

    inflate_to(_HEADER_BYTES + MB)
    parsed = _parse_dataset(inflated, uid.ExplicitVRLittleEndian, limits)
    end = parsed.element.offset + parsed.element.length
    limits.check_file(end)
    if parsed.element.length > 8 * parsed.rows * parsed.columns * parsed.frames + MB:
        raise ImageError("the file is damaged: it holds far more pixel data than its header declares.")
    inflate_to(end)
    return _whole(parsed)


def _whole(parsed: Parsed) -> Parsed:
    element, stream = parsed.element, parsed.stream
    try:
        if element.length == UNDEFINED_LENGTH:
            stream.seek(element.offset)
            read_undefined_length_value(stream, True, SequenceDelimiterTag, defer_size=0)
        elif element.offset + element.length > stream.seek(0, os.SEEK_END):
            raise EOFError
    except EOFError:
        raise ImageError(TRUNCATED, header=header_of(parsed.dataset)) from None
    return parsed


def _require_image_class(sop_class: str) -> None:
    name = uid.UID(sop_class).name
    if sop_class == uid.MediaStorageDirectoryStorage:
        raise NotAnImage(
            "this is a DICOMDIR, the index of a CD, not an image. Give the folder that holds it."
        )
    if "Storage" in name and not any(word in name for word in ("Image", "Parametric Map", "Volume")):
        what = name.partition(" Storage")[0].replace(" SR", " Structured Report (SR)")
        raise NotAnImage(f"this is a DICOM {what}, not an image.")


class _Metered:
    """pydicom allocates any length that a tag claims, and takes a short read for the end of the file."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._reads = 0
        self.seek, self.tell = stream.seek, stream.tell

    @classmethod
    def of(cls, stream: BinaryIO) -> BinaryIO:
        return cast(BinaryIO, cls(stream))

    def read(self, size: int) -> bytes:
        self._reads += 1
        if self._reads > _HEADER_READS or self.tell() + size > _HEADER_BYTES:
            raise ImageError("the file is damaged: its DICOM header is past the limit on size.")
        data = self._stream.read(size)
        if 0 < len(data) < size:
            raise ImageError(TRUNCATED)
        return data
