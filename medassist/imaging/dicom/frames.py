"""The stored values of the first frame, in any transfer syntax.

pydicom unpacks native data and fragments. imagecodecs decodes, being faster than pydicom's plugins and the
only decoder of 12-bit JPEG that is not under the GPL.
"""

import os
from functools import partial
from io import BytesIO
from itertools import pairwise
from struct import unpack_from
from typing import Any

import imagecodecs
import numpy as np
import PIL.Image
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.fileutil import read_undefined_length_value
from pydicom.pixels import get_decoder
from pydicom.tag import SequenceDelimiterTag

from medassist.imaging.codestreams import Codestream, describe, whole_jpeg
from medassist.imaging.dicom.parsing import UNDEFINED_LENGTH, Parsed
from medassist.imaging.dicom.tags import number, text
from medassist.imaging.errors import TRUNCATED, ImageError
from medassist.imaging.levels import Samples, reduction

_JPEG_FAMILY = {*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes}
_PHOTOMETRICS = {1: ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR"), 3: ("RGB", "YBR")}
_MOST_HALVINGS = 3
_MOST_RLE_PADDING = 128


def first_frame(parsed: Parsed, smallest_side: int | None, notes: list[str]) -> tuple[Samples, str]:
    """The samples, and their photometric interpretation. JPEG 2000 may come at a lower resolution."""
    photometric = text(parsed.dataset, "PhotometricInterpretation").upper()
    channels = int(number(parsed.dataset, "SamplesPerPixel", 1))
    if not photometric:
        photometric = "RGB" if channels == 3 else "MONOCHROME2"
        notes.append(f"The file does not say how its values are displayed; {photometric} is assumed.")
    if not photometric.startswith(_PHOTOMETRICS.get(channels, ())):
        raise ImageError(f"pixels in {photometric[:16]} with {channels} samples each cannot be read.")
    if parsed.syntax in uid.UncompressedTransferSyntaxes:
        samples = _native(parsed, photometric, channels, notes)
    elif parsed.syntax == uid.RLELossless:
        samples = _run_length(parsed, channels)
    elif parsed.syntax in _JPEG_FAMILY:
        data = _encoded_frame(parsed)
        stream = describe(data)
        if (stream.rows, stream.columns, stream.components) != (parsed.rows, parsed.columns, channels):
            raise ImageError(
                "the file is damaged: its compressed image is not the size that its header says."
            )
        samples = _decoded(data, stream, smallest_side)
        if channels == 3:
            photometric = stream.colour or photometric
    else:
        raise ImageError(
            f"its transfer syntax, {parsed.syntax.name}, cannot be read. Export it uncompressed."
        )
    return samples.astype(samples.dtype.newbyteorder("="), copy=False), photometric


def _native(parsed: Parsed, photometric: str, channels: int, notes: list[str]) -> Samples:
    element, bits = parsed.element, int(number(parsed.dataset, "BitsAllocated", 0))
    if element.length == UNDEFINED_LENGTH:
        raise ImageError("the file is damaged: its pixels are compressed, but it does not say how.")
    if bits not in (1, 8, 16, 32, 64):
        raise ImageError(f"pixels with Bits Allocated {bits} cannot be read.")
    frame_bits = parsed.rows * parsed.columns * bits
    if photometric == "YBR_FULL_422" and element.length * 8 >= frame_bits * 3 * parsed.frames:
        photometric = "YBR_FULL"  # decompressed by a tool that left the tag alone
    expected = -(-frame_bits * (2 if photometric == "YBR_FULL_422" else channels) * parsed.frames // 8)
    if element.length < expected:
        raise ImageError(TRUNCATED)
    if element.length > 1.1 * expected + 256:
        raise ImageError("the file is damaged: it holds far more pixel data than its header declares.")
    parsed.stream.seek(element.offset + expected)
    if any(parsed.stream.read(element.length - expected)[1:]):
        notes.append("The file holds more pixel data than its header declares: check that it is not skewed.")
    parsed.stream.seek(element.offset)
    options: dict[str, Any] = {
        "view_only": True,
        "correct_unused_bits": False,
        "rows": parsed.rows,
        "columns": parsed.columns,
        "number_of_frames": parsed.frames,
        "samples_per_pixel": channels,
        "photometric_interpretation": photometric,
        "planar_configuration": int(number(parsed.dataset, "PlanarConfiguration", 0)),
        "bits_allocated": bits,
        "bits_stored": bits,
        "pixel_representation": 0,
        "pixel_keyword": element.keyword,
        "pixel_vr": element.vr,
    }
    samples, _ = get_decoder(parsed.syntax).as_array(
        parsed.stream, index=0, raw=True, validate=False, **options
    )
    return samples


def _encoded_frame(parsed: Parsed) -> bytes:
    parsed.stream.seek(parsed.element.offset)
    if parsed.element.length != UNDEFINED_LENGTH:
        fragments = parsed.stream.read(parsed.element.length)
    else:
        fragments = read_undefined_length_value(parsed.stream, True, SequenceDelimiterTag) or b""
    return get_frame(fragments, 0, number_of_frames=parsed.frames)


def _run_length(parsed: Parsed, channels: int) -> Samples:
    dtype = np.dtype(f">u{int(number(parsed.dataset, 'BitsAllocated', 0)) // 8}")
    data = _encoded_frame(parsed)
    count = parsed.rows * parsed.columns
    segments, *starts = unpack_from("<16I", data)
    if segments != channels * dtype.itemsize:
        raise ImageError("the file is damaged: its RLE segments do not match its header.")
    planes = np.empty((count, segments), np.uint8)
    # Each segment is one byte of each pixel in PackBits, most significant first, and may end in padding.
    for index, (start, end) in enumerate(pairwise([*starts[:segments], len(data)])):
        plane = imagecodecs.packbits_decode(data[start:end], out=count + _MOST_RLE_PADDING)
        if len(plane) < count:
            raise ImageError(TRUNCATED)
        planes[:, index] = np.frombuffer(plane, np.uint8, count)
    samples = planes.view(dtype).reshape(parsed.rows, parsed.columns, channels)
    return samples[..., 0] if channels == 1 else samples


def _decoded(data: bytes, stream: Codestream, smallest_side: int | None) -> Samples:
    if stream.codec == "jpeg-ls":
        return imagecodecs.jpegls_decode(data)
    if stream.codec == "jpeg-2000":
        factor = reduction((stream.rows, stream.columns), smallest_side)
        if factor > 1 and stream.components == 1 and stream.bits <= 16:
            try:
                return _halved_jpeg_2000(data, stream, min(factor.bit_length() - 1, _MOST_HALVINGS))
            except OSError:
                pass  # the stream has too few resolutions, or is damaged, which the full decode reports
        return imagecodecs.jpeg2k_decode(data, numthreads=min(os.cpu_count() or 1, 4))
    # The same space on both sides keeps libjpeg from guessing at a colour conversion.
    space = "RGB" if stream.components == 3 else None
    return whole_jpeg(
        data, stream.bits, partial(imagecodecs.jpeg8_decode, colorspace=space, outcolorspace=space)
    )


def _halved_jpeg_2000(data: bytes, stream: Codestream, halvings: int) -> Samples:
    """Leaves the finest wavelet levels, and so most of the work, undecoded. Only Pillow offers that."""
    picture = PIL.Image.open(BytesIO(data), formats=["JPEG2000"])
    step = 1 << halvings
    # Pillow rounds the reduced size to nearest and OpenJPEG rounds it up; on a multiple they agree.
    picture._size = (-(-stream.columns // step) * step, -(-stream.rows // step) * step)
    picture.reduce = halvings  # type: ignore[method-assign, assignment]
    picture.load()
    samples = np.asarray(picture)
    # Pillow makes the values unsigned and shifts them up to fill their bytes.
    samples = samples >> (8 * samples.itemsize - stream.bits)
    return (samples - (1 << stream.bits - 1)).view(f"i{samples.itemsize}") if stream.signed else samples
