"""Stored values to grey levels, against the standard's formulas and against DCMTK."""

import subprocess

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose
from pydicom import Dataset, uid

from medassist.imaging import ImageError, read_image
from tests.imaging.samples import dicom, encoded, lut, save, scene, stretch

VALUES = scene()
SIGNED = scene(2000, -2000, dtype="i2")
GAMMA = 4095 * np.linspace(0, 1, 4096) ** 0.5
WINDOW = {"WindowCenter": 1500, "WindowWidth": 2000}
MONOCHROME1 = {"PhotometricInterpretation": "MONOCHROME1"}


def windowed(values, centre=1500, width=2000):
    return np.clip((values - (centre - 0.5)) / (width - 1) + 0.5, 0, 1)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
@pytest.mark.parametrize(
    ("values", "tags"),
    [
        (VALUES, {}),
        (VALUES, WINDOW),
        (VALUES, WINDOW | MONOCHROME1),
        (VALUES, WINDOW | MONOCHROME1 | {"PresentationLUTShape": "INVERSE"}),
        (VALUES, WINDOW | MONOCHROME1 | {"PresentationLUTShape": "IDENTITY"}),
        (VALUES, WINDOW | {"PresentationLUTShape": "INVERSE"}),
        (VALUES, WINDOW | {"VOILUTFunction": "SIGMOID"}),
        (VALUES, {"WindowCenter": [1000, 3000], "WindowWidth": [1500, 500]}),
        (VALUES, WINDOW | {"RescaleSlope": 0.684, "RescaleIntercept": 200}),
        (VALUES, {"RescaleSlope": -1, "RescaleIntercept": 4095}),
        (VALUES, {"ModalityLUTSequence": lut(GAMMA[:3000], first=500, bits=12)} | MONOCHROME1),
        (VALUES, {"ModalityLUTSequence": lut(GAMMA, bits=12)} | WINDOW),
        (VALUES, {"VOILUTSequence": lut(GAMMA, bits=12, vr="US")} | MONOCHROME1),
        (VALUES, {"VOILUTSequence": lut(GAMMA[::2] / 16.1, first=1000, bits=8)}),
        (VALUES, {"VOILUTSequence": lut(GAMMA, bits=12)} | WINDOW),
        (scene(65535), {"VOILUTSequence": lut(65535 * np.linspace(0, 1, 65536) ** 2)}),
        (SIGNED, {"WindowCenter": -600, "WindowWidth": 1500, "RescaleSlope": 1, "RescaleIntercept": -1024}),
        (SIGNED, {"ModalityLUTSequence": lut(GAMMA, first=-2048, bits=12)}),
        (SIGNED, {"VOILUTSequence": lut(GAMMA, first=-2048, bits=12)}),
        (VALUES << 4, WINDOW | {"BitsStored": 12, "HighBit": 15}),
    ],
)
def test_matches_dcmtk(program, tmp_path, syntax, values, tags):
    path = save(dicom(values, syntax, **tags), tmp_path / "image.dcm")
    voi = ["+Wi", "1"] if "WindowCenter" in tags else ["+Wl", "1"] if "VOILUTSequence" in tags else ["+Wm"]
    subprocess.run([program("dcm2pnm"), *voi, path, tmp_path / "dcmtk.pgm"], check=True)
    assert_allclose(255 * read_image(path).pixels, PIL.Image.open(tmp_path / "dcmtk.pgm"), atol=1.5)


def test_real_files_match_their_dcmtk_renderings_or_say_what_they_are(collections):
    folder = collections / "dicom"
    references = {path.stem: path for path in (folder / "reference").iterdir()}
    files = [path for path in folder.iterdir() if path.is_file()]
    assert len(files) > 30
    for path in files:
        if path.stem not in references:
            with pytest.raises(
                ImageError, match=f"{path.name}: this is (text|a DICOM header|.*Structured Report)"
            ):
                read_image(path)
            continue
        reference = PIL.Image.open(references[path.stem]).convert("L")
        ours = PIL.Image.fromarray(read_image(path).pixels).resize(reference.size, PIL.Image.LANCZOS)
        assert np.abs(255 * np.clip(ours, 0, 1) - reference).mean() < 2, path.name


def test_an_exact_window_on_fractional_values(read):
    tags = {"RescaleSlope": 0.001, "WindowCenter": 2, "WindowWidth": 3, "VOILUTFunction": "LINEAR_EXACT"}
    assert_allclose(read(dicom(**tags)).pixels, np.clip((VALUES / 1000 - 0.5) / 3, 0, 1), atol=1e-6)


@pytest.mark.parametrize(
    "tags",
    [
        {"WindowCenter": None, "WindowWidth": None, "RescaleSlope": None, "RescaleIntercept": None},
        {"WindowCenter": 0, "WindowWidth": 0, "RescaleSlope": 0},
        {"WindowCenter": 2000},
        {"VOILUTSequence": [Dataset()], "ModalityLUTSequence": [], "PresentationLUTShape": ""},
        {"NumberOfFrames": 0, "HighBit": None, "PixelRepresentation": ..., "SamplesPerPixel": ...},
    ],
)
def test_empty_tags_count_as_absent(read, tags):
    image = read(dicom(**tags))
    assert_allclose(image.pixels, stretch(VALUES), atol=1e-6)
    assert image.warnings == ()


def test_a_decimal_comma(read):
    content = encoded(dicom(WindowCenter="1500.5", WindowWidth="2000.0")).replace(b"1500.5", b"1500,5")
    assert_allclose(read(content).pixels, windowed(VALUES, 1500.5), atol=1e-6)


@pytest.mark.parametrize(("centre", "width"), [(128, 256), (60000, 4000), (0, 10**7)])
@pytest.mark.parametrize("border", [False, True])
def test_a_window_that_misses_gives_way_with_a_warning(read, centre, width, border):
    values = np.pad(scene(30000, 20000), 4 * border, constant_values=100)
    image = read(dicom(values, WindowCenter=centre, WindowWidth=width))
    assert_allclose(image.pixels, stretch(values), atol=1e-6)
    assert "window misses" in image.warnings[0]


def test_a_second_window_is_used_when_the_first_misses(read):
    image = read(dicom(WindowCenter=[60000, 1500], WindowWidth=[100, 2000]))
    assert_allclose(image.pixels, windowed(VALUES), atol=1e-6)
    assert "another of its windows" in image.warnings[0]


def test_an_enhanced_object_has_its_window_in_functional_groups(read):
    window, rescale, frame, shared = Dataset(), Dataset(), Dataset(), Dataset()
    window.update(WINDOW)
    rescale.update({"RescaleSlope": 2, "RescaleIntercept": -100})
    frame.FrameVOILUTSequence, shared.PixelValueTransformationSequence = [window], [rescale]
    dataset = dicom(PerFrameFunctionalGroupsSequence=[frame], SharedFunctionalGroupsSequence=[shared])
    assert_allclose(read(dataset).pixels, windowed(2.0 * VALUES - 100), atol=1e-6)


@pytest.mark.parametrize(
    ("inside", "padding", "vr", "stated", "tags"),
    [
        (SIGNED, -30000, "SS", -30000, {}),
        (SIGNED, -30000, "US", 35536, {}),
        (VALUES, 65535, "US", 65535, {}),
        (VALUES, 65535, "US", 65535, {"BitsStored": 13}),
        (scene(9000, 5000), 0, "US", 0, MONOCHROME1),
        (scene(9000, 5000), 20, "US", 0, {"PixelPaddingRangeLimit": 30}),
    ],
)
def test_padding_is_black_and_takes_no_contrast(read, inside, padding, vr, stated, tags):
    dataset = dicom(np.pad(inside, 8, constant_values=padding), **tags)
    dataset.add_new("PixelPaddingValue", vr, stated)
    expected = 1 - stretch(inside) if tags == MONOCHROME1 else stretch(inside)
    assert_allclose(read(dataset).pixels, np.pad(expected, 8), atol=1e-6)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
@pytest.mark.parametrize(
    ("values", "declared"),
    [
        (VALUES, 10),
        (scene(16383), 12),
        (scene(65535), 12),
        (scene(65535), 8),
        (scene(3000, -1024, dtype="i2"), 12),
    ],
)
def test_more_bits_than_declared_do_not_wrap_around(read, syntax, values, declared):
    dataset = dicom(values, syntax)
    dataset.BitsStored, dataset.HighBit = declared, declared - 1
    image = read(dataset)
    assert_allclose(image.pixels, stretch(values), atol=1e-6)
    assert f"more than the {declared} bits" in image.warnings[0]


@pytest.mark.parametrize(
    "spare",
    [
        np.random.default_rng(0).integers(0, 16, VALUES.shape) << 12,
        (np.indices(VALUES.shape).sum(0) % 9 == 0) << 12,
        (VALUES > 3000) << 15,
        np.full(VALUES.shape, 0xF000),
    ],
)
def test_rubbish_and_overlays_in_the_spare_bits_are_dropped(read, spare):
    image = read(dicom(VALUES | spare.astype(np.uint16), BitsStored=12))
    assert_allclose(image.pixels, stretch(VALUES), atol=1e-6)
    assert image.warnings == ()


def test_negative_values_without_their_sign_in_the_spare_bits(read):
    values = scene(2047, -2048, dtype="i2")
    values[10:30, 10:40:2], values[10:30, 11:40:2] = 2047, -2048
    words = values & 0xFFF
    words[0] = values[0]
    assert_allclose(read(dicom(words, BitsStored=12)).pixels, stretch(values), atol=1e-6)


def test_a_contradiction_in_polarity_is_pointed_out(read):
    assert "negative" in read(dicom(PresentationLUTShape="IDENTITY", **MONOCHROME1)).warnings[0]
    assert read(dicom(PresentationLUTShape="INVERSE", **MONOCHROME1)).warnings == ()


def test_a_marker_in_an_overlay_is_kept_apart_and_shown_where_it_belongs(read):
    dataset = dicom(**WINDOW)
    overlay = [(0x10, "US", 4), (0x11, "US", 8), (0x40, "CS", "G"), (0x50, "SS", [0, 3]), (0x100, "US", 1)]
    for element, vr, value in [*overlay, (0x102, "US", 0), (0x3000, "OW", b"\x0f" * 4)]:
        dataset.add_new((0x6002, element), vr, value)
    expected = windowed(VALUES)
    image, small = read(dataset), read(dataset, smallest_side=24)
    assert_allclose(image.pixels, expected, atol=1e-6)
    expected[:3, 2:6] = 1
    assert_allclose(image.pixels_with_overlay, expected, atol=1e-6)
    assert (
        small.overlay.shape == small.pixels.shape and small.overlay[:2, 1:3].sum() == small.overlay.sum() == 4
    )


def test_a_voi_lut_that_is_shorter_than_it_declares_is_passed_over(read):
    short = lut(range(100))
    short[0].LUTDescriptor = [4096, 0, 16]
    beside_a_window, alone = read(dicom(VOILUTSequence=short, **WINDOW)), read(dicom(VOILUTSequence=short))
    assert_allclose(beside_a_window.pixels, windowed(VALUES), atol=1e-6)
    assert_allclose(alone.pixels, stretch(VALUES), atol=1e-6)
    assert beside_a_window.warnings == () and "lookup table is damaged" in alone.warnings[0]
