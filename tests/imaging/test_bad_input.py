"""Files that must be refused, by name and with the cause."""

import struct
import tracemalloc
import zlib
from contextlib import contextmanager

import numpy as np
import PIL.Image
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate, get_frame

from medassist.imaging import ImageError, read_image
from medassist.imaging.limits import MB, Limits
from tests.imaging.samples import ENCODERS, LOSSLESS, LOSSY, dicom, encoded, picture, scene

GREY = scene(255, dtype=np.uint8)


def sample(kind):
    if isinstance(kind, uid.UID):
        return encoded(dicom(scene() if kind == uid.JPEGExtended12Bit else GREY, kind))
    return picture(PIL.Image.fromarray(scene() if kind.endswith("16") else GREY), kind.removesuffix("16"))


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 100 * MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"BMI: 23\nno image here", "text"),
        ("text".encode("utf-16"), "text"),
        (b"<!doctype html>", "web page"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\x03\x04", "zip"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (bytes(range(1, 200)), "unknown kind"),
        (bytes(128) + b"DICM", "without pixel data"),
        (encoded(dicom(PixelData=...)), "without pixel data"),
        (encoded(dicom(PixelData=..., SOPClassUID=uid.BasicTextSRStorage)), "Structured Report"),
        (encoded(dicom(PixelData=..., SOPClassUID=uid.EncapsulatedPDFStorage)), "Encapsulated PDF"),
        (encoded(dicom(Rows=...)), "no size"),
        (encoded(dicom(Rows=49)), "truncated"),
        (encoded(dicom(Columns=32)), "far more pixel data"),
        (encoded(dicom(BitsAllocated=8)), "far more pixel data"),
        (encoded(dicom(scene(), uid.RLELossless)).replace(b"US\2\0\x40", b"US\2\0\x20"), "damaged"),
        (encoded(dicom(PhotometricInterpretation="CMYK")), "CMYK"),
        (encoded(dicom(scene(), uid.JPEG2000Lossless, Rows=64, Columns=48)), "not the size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(ImageError, match=rf"^chest\.dcm: .*{cause}"):
        read(content, "chest.dcm")


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(ImageError, match=r"absent\.png: there is no such file"):
        read_image(tmp_path / "absent.png")
    with pytest.raises(ImageError, match="folder"):
        read_image(tmp_path)


@pytest.mark.parametrize(
    "kind", [*LOSSLESS, *LOSSY, "PNG", "PNG16", "JPEG", "TIFF", "TIFF16", "BMP", "WEBP", "GIF"]
)
def test_a_truncated_file_is_never_half_read(read, kind):
    content = sample(kind)
    whole = read(content).pixels
    for length in [*range(140, len(content), len(content) // 40), *range(len(content) - 20, len(content))]:
        try:
            pixels = read(content[:length]).pixels
        except ImageError as error:
            assert "truncated" in error.reason
        else:
            assert length > len(content) - 20 and np.array_equal(pixels, whole)


@pytest.mark.parametrize("syntax", [*ENCODERS, uid.RLELossless])
@pytest.mark.parametrize("filler", [b"", bytes(200), b"\xff\xd9"], ids=["nothing", "zeros", "end marker"])
@pytest.mark.parametrize("smallest_side", [None, 16])
def test_a_truncated_stream_in_a_whole_file(read, syntax, filler, smallest_side):
    dataset = dicom(scene() if syntax == uid.JPEGExtended12Bit else GREY, syntax)
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    dataset.PixelData = encapsulate([frame[: len(frame) * 3 // 4] + filler])
    with pytest.raises(ImageError, match="truncated"):
        read(dataset, smallest_side=smallest_side)


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_cut_jpeg_that_was_closed_is_told_from_one_that_ends_in_grey(read, mode):
    values = GREY.copy()
    values[32:] = 128
    assert (read(picture(PIL.Image.fromarray(values).convert(mode), "JPEG")).pixels[-1] * 255 == 128).all()
    with pytest.raises(ImageError, match="truncated"):
        read(picture(PIL.Image.fromarray(GREY).convert(mode), "JPEG", quality=95)[:-150] + b"\xff\xd9")


def test_a_png_with_a_damaged_byte(read):
    content = bytearray(sample("PNG"))
    content[-30] ^= 1
    with pytest.raises(ImageError, match="damaged"):
        read(bytes(content))


def png_claiming(side):
    content = bytearray(sample("PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def jpeg_in_dicom_claiming(side):
    return sample(uid.JPEGBaseline8Bit).replace(
        b"\x08\x00\x30\x00\x40", b"\x08" + struct.pack(">HH", side, side)
    )


def deflated(body):
    content = sample(uid.DeflatedExplicitVRLittleEndian)
    return content[: 144 + int.from_bytes(content[140:144], "little")] + zlib.compress(body, 1, wbits=-15)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: png_claiming(9000), "limit is 80,000,000 pixels"),
        (lambda: png_claiming(60000), "limit is 80,000,000 pixels"),
        (lambda: encoded(dicom(Rows=60000, Columns=60000)), "limit is 80,000,000 pixels"),
        (lambda: encoded(dicom(NumberOfFrames=10**6)), "limit is 1,000"),
        (lambda: jpeg_in_dicom_claiming(60000), "not the size"),
        (lambda: bytes(128) + b"DICM" + b"\x08\x00\x20\x00OB\0\0\0\0\0\xf0", "header is past the limit"),
        (lambda: deflated(b"\x08\x00\x20\x00OB\0\0\0\0\0\x08" + bytes(1 << 27)), "header is past the limit"),
        (lambda: bytes(128) + b"DICM" + bytes(2 * MB), "header is past the limit"),
    ],
)
def test_what_claims_too_much_is_refused_before_it_is_decoded(read, make, cause):
    content = make()
    with little_memory(), pytest.raises(ImageError, match=cause):
        read(content)


def test_limits_are_inclusive(read):
    content = sample("PNG")
    assert read(content, limits=Limits(file_bytes=len(content), pixels=GREY.size)).pixels.shape == GREY.shape
    for limits in (Limits(file_bytes=len(content) - 1), Limits(pixels=GREY.size - 1)):
        with pytest.raises(ImageError, match="the limit is"):
            read(content, limits=limits)
