"""The same pixels, however they are encoded."""

import imagecodecs
import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from medassist.imaging import ImageError
from tests.imaging.samples import LOSSLESS, LOSSY, dicom, encoded, scene, stretch

RGB = np.stack([scene(255, dtype=np.uint8), scene(200, dtype=np.uint8)[::-1], scene(90, dtype=np.uint8)], -1)
LUMA = RGB @ [0.299, 0.587, 0.114] / 255
YBR = convert_color_space(RGB, "RGB", "YBR_FULL")


def name_of(syntax):
    return syntax.keyword


@pytest.mark.parametrize("syntax", LOSSLESS, ids=name_of)
@pytest.mark.parametrize(
    ("low", "high", "bits", "dtype"),
    [
        (0, 255, 8, "u1"),
        (0, 4095, 12, "u2"),
        (0, 65535, 16, "u2"),
        (-2048, 2047, 12, "i2"),
        (-9000, 9000, 16, "i2"),
    ],
)
def test_lossless_syntaxes(read, syntax, low, high, bits, dtype):
    values = scene(high, low, (47, 63), dtype)
    image = read(dicom(values, syntax, BitsStored=bits))
    assert_allclose(image.pixels, stretch(values), atol=1e-6)
    assert image.pixels.dtype == np.float32 and image.warnings == ()


@pytest.mark.parametrize("syntax", LOSSY, ids=name_of)
def test_lossy_syntaxes(read, syntax):
    bits, dtype = (8, "u1") if syntax == uid.JPEGBaseline8Bit else (12, "u2")
    values = scene(2**bits - 1, dtype=dtype)
    assert np.abs(read(dicom(values, syntax, BitsStored=bits)).pixels - stretch(values)).mean() < 1 / 255


@pytest.mark.parametrize("syntax", LOSSLESS, ids=name_of)
def test_the_first_of_several_frames_is_read_with_a_warning(read, syntax):
    image = read(dicom(np.stack([scene(), scene()[::-1], scene()[:, ::-1]]), syntax))
    assert_allclose(image.pixels, stretch(scene()), atol=1e-6)
    assert "3 frames" in image.warnings[0]


@pytest.mark.parametrize("syntax", LOSSLESS, ids=name_of)
def test_rgb(read, syntax):
    assert_allclose(read(dicom(RGB, syntax)).pixels, LUMA, atol=1 / 255)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_deep_rgb(read, dtype):
    levels = scene(255)
    values = np.stack([levels.astype(dtype) * (np.iinfo(dtype).max // 255)] * 3, -1)
    assert_allclose(read(dicom(values)).pixels, levels / 255, atol=1e-6)


def jpeg(values, **options):
    return encapsulate([imagecodecs.jpeg8_encode(values, level=98, **options)])


@pytest.mark.parametrize(
    ("syntax", "photometric", "tags"),
    [
        (
            uid.ExplicitVRLittleEndian,
            "RGB",
            {"PlanarConfiguration": 1, "PixelData": RGB.transpose(2, 0, 1).tobytes()},
        ),
        (uid.ExplicitVRLittleEndian, "YBR_FULL", {"PixelData": YBR.tobytes()}),
        (uid.ExplicitVRLittleEndian, "YBR_FULL_422", {"PixelData": YBR.tobytes()}),
        (
            uid.ExplicitVRLittleEndian,
            "YBR_FULL_422",
            {"PixelData": YBR.reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()},
        ),
        (uid.JPEGBaseline8Bit, "YBR_FULL_422", {"PixelData": jpeg(RGB, subsampling="422")}),
        (uid.JPEGBaseline8Bit, "RGB", {"PixelData": jpeg(RGB)}),
        (uid.JPEGBaseline8Bit, "RGB", {"PixelData": jpeg(RGB, colorspace="RGB", outcolorspace="RGB")}),
        (uid.JPEG2000Lossless, "YBR_RCT", {}),
        (uid.JPEGLSLossless, "YBR_FULL", {"PixelData": encapsulate([imagecodecs.jpegls_encode(YBR)])}),
    ],
)
def test_colour_spaces(read, syntax, photometric, tags):
    assert_allclose(
        read(dicom(RGB, syntax, PhotometricInterpretation=photometric, **tags)).pixels, LUMA, atol=0.012
    )


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian], ids=name_of)
@pytest.mark.parametrize("scale", [1, 256])
def test_palette(read, syntax, scale):
    values = scene(255)
    dataset = dicom(values, syntax, PhotometricInterpretation="PALETTE COLOR")
    entries = ((255 - np.arange(256)) * scale).astype("<u2" if syntax.is_little_endian else ">u2")
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries.tobytes())
    assert_allclose(read(dataset).pixels, 1 - values / 255, atol=1 / 255)


def test_float_32_bit_and_one_bit_pixels(read):
    floats = dicom(scene(dtype="f4"), PixelData=..., FloatPixelData=(scene(dtype="f4") / 1e5).tobytes())
    assert_allclose(read(floats).pixels, stretch(scene()), atol=1e-6)
    assert_allclose(
        read(dicom(scene(10**6, dtype="u4"))).pixels, stretch(scene(10**6, dtype="u4")), atol=1e-6
    )
    mask = scene() > 2000
    packed = np.packbits(mask, bitorder="little").tobytes()
    assert_allclose(read(dicom(mask, BitsAllocated=1, BitsStored=1, PixelData=packed)).pixels, mask)


@pytest.mark.parametrize("syntax", LOSSLESS[:3], ids=name_of)
@pytest.mark.parametrize("start", ["marker", "meta", "dataset"])
def test_a_file_without_its_preamble(read, syntax, start):
    content = encoded(dicom(scene(), syntax))
    offset = {"marker": 128, "meta": 132, "dataset": 144 + int.from_bytes(content[140:144], "little")}[start]
    assert_allclose(read(content[offset:]).pixels, stretch(scene()), atol=1e-6)


def test_a_file_that_says_explicit_and_is_implicit(read):
    content = encoded(dicom(scene(), uid.ImplicitVRLittleEndian))
    content = content.replace(b"\x12\x001.2.840.10008.1.2\0", b"\x14\x001.2.840.10008.1.2.1\0")
    assert_allclose(read(content).pixels, stretch(scene()), atol=1e-6)


def test_an_icon_is_not_taken_for_the_image(read):
    icon = Dataset()
    icon.update({"Rows": 2, "Columns": 2, "BitsAllocated": 8, "PixelData": b"abcd"})
    icon.is_undefined_length_sequence_item = True
    dataset = dicom(IconImageSequence=[icon])
    dataset["IconImageSequence"].is_undefined_length = True
    assert_allclose(read(dataset).pixels, stretch(scene()), atol=1e-6)


def test_video_is_refused_by_name(read):
    with pytest.raises(ImageError, match="MPEG-4"):
        read(dicom(scene(), uid.MPEG4HP41, PixelData=encapsulate([b"film"])))


@pytest.mark.parametrize(
    "syntax", [uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless, uid.HTJ2KLossless], ids=name_of
)
@pytest.mark.parametrize(
    ("low", "high", "bits", "dtype"), [(0, 255, 8, "u1"), (0, 1023, 10, "u2"), (-2000, 2000, 12, "i2")]
)
def test_a_reduced_read_is_the_same_picture_and_the_same_size_in_millimetres(
    read, syntax, low, high, bits, dtype
):
    window = {"WindowCenter": (low + high) / 2, "WindowWidth": high - low}
    dataset = dicom(
        scene(high, low, (521, 601), dtype), syntax, BitsStored=bits, PixelSpacing=[0.1, 0.2], **window
    )
    small, full = read(dataset, smallest_side=128), read(dataset)
    assert small.pixels.shape == (131, 151)
    assert_allclose(
        small.pixels, PIL.Image.fromarray(full.pixels).resize((151, 131), PIL.Image.BOX), atol=0.02
    )
    assert small.header.spacing.row_mm * 131 == pytest.approx(52.1)
    assert small.header.spacing.column_mm * 151 == pytest.approx(120.2)


def test_a_reduced_read_of_jpeg_2000_with_one_resolution(read):
    stream = imagecodecs.jpeg2k_encode(
        scene(shape=(64, 64)), codecformat="j2k", reversible=True, resolutions=1
    )
    dataset = dicom(scene(shape=(64, 64)), uid.JPEG2000Lossless, PixelData=encapsulate([stream]))
    expected = stretch(scene(shape=(64, 64))).reshape(16, 4, 16, 4).mean((1, 3))
    assert_allclose(read(dataset, smallest_side=16).pixels, expected, atol=1e-5)
