"""Ordinary pictures, as people save them."""

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from medassist.imaging.case import Header
from tests.imaging.samples import picture, scene, stretch

GREY = scene(230, 20, dtype=np.uint8)
EXPECTED = GREY.astype(np.float32) / 255


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", mode) for mode in ("L", "LA", "RGB", "RGBA", "P")]
    + [("TIFF", mode) for mode in ("L", "LA", "RGB", "RGBA", "P", "CMYK")]
    + [("BMP", mode) for mode in ("L", "RGB", "RGBA", "P")]
    + [("WEBP", "RGB"), ("WEBP", "RGBA"), ("GIF", "L")],
)
def test_eight_bits_read_as_value_over_255_whatever_the_extension(read, format, mode):
    image = read(picture(PIL.Image.fromarray(GREY).convert(mode), format, lossless=True), "wrong.dcm")
    assert_array_equal(image.pixels, EXPECTED)
    assert (image.pixels.dtype, image.header, image.warnings) == (np.float32, Header(), ())


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg(read, mode, progressive):
    content = picture(PIL.Image.fromarray(GREY).convert(mode), "JPEG", quality=98, progressive=progressive)
    assert_allclose(read(content + b"a trailer").pixels, EXPECTED, atol=2.5 / 255)


@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.tiff_encode])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bit_files_keep_every_bit_and_their_brightness(read, encode, bits, channels):
    values = scene(int(0.9 * 2**bits))
    planes = [values, values, values, np.full_like(values, 65535)][:channels]
    options = {"photometric": "rgb"} if channels > 1 and encode is imagecodecs.tiff_encode else {}
    content = bytes(encode(np.stack(planes, -1).squeeze(), **options))
    assert_allclose(read(content).pixels, values / (2**bits - 1), atol=1e-6)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (scene(65535), {"photometric": "miniswhite"}, 1 - scene(65535) / 65535),
        (GREY, {"photometric": "miniswhite"}, 1 - EXPECTED),
        (scene(65535), {"byteorder": ">", "compression": "lzw"}, scene(65535) / 65535),
        (scene(3000, -1000, dtype="i2"), {}, stretch(scene(3000, -1000, dtype="i2"))),
        (EXPECTED, {}, EXPECTED),
        (scene(dtype="f4"), {}, stretch(scene())),
    ],
)
def test_kinds_of_tiff(read, values, options, expected):
    assert_allclose(read(bytes(imagecodecs.tiff_encode(values, **options))).pixels, expected, atol=1e-6)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP"])
def test_one_bit(read, format):
    assert_array_equal(read(picture(PIL.Image.fromarray(GREY > 99), format)).pixels, GREY > 99)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_what_is_transparent_is_black(read, format):
    alpha = np.where(GREY > 200, 0, 255).astype(np.uint8)
    image = PIL.Image.fromarray(np.stack([GREY, GREY, GREY, alpha], -1))
    assert_array_equal(read(picture(image, format, lossless=True)).pixels, EXPECTED * (alpha > 0))


def test_a_palette_is_looked_up(read):
    image = PIL.Image.fromarray(255 - GREY).convert("P")
    image.putpalette([255 - level for level in range(256) for _ in "rgb"])
    assert_array_equal(read(picture(image, "PNG", transparency=235)).pixels, EXPECTED * (GREY != 20))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("format", "scale"), [("JPEG", 1), ("PNG", 1), ("PNG", 257), ("TIFF", 1), ("TIFF", 257), ("WEBP", 1)]
)
def test_exif_orientation_is_applied_once(read, orientation, format, scale):
    stored = PIL.Image.fromarray(GREY)
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(PIL.ImageOps.exif_transpose(stored)) / 255
    image = PIL.Image.fromarray(GREY if scale == 1 else GREY.astype(np.uint16) * scale)
    content = picture(
        image, format, exif=stored.getexif(), lossless=True, **{"quality": 98} if format == "JPEG" else {}
    )
    assert_allclose(read(content).pixels, expected, atol=2.5 / 255)


def test_the_first_of_several_pages_is_read_with_a_warning(read):
    pages = [PIL.Image.fromarray(GREY), PIL.Image.fromarray(255 - GREY)]
    image = read(picture(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
    assert_array_equal(image.pixels, EXPECTED)
    assert "only the first" in image.warnings[0]
