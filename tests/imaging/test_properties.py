"""What must hold for any image and any pile of files."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from medassist.imaging import ImageError
from medassist.imaging.grouping import Skipped, find_studies
from tests.imaging.samples import LOSSLESS, LOSSY, dicom, encoded, save, scene, stretch

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@st.composite
def images(draw):
    bits, signed = draw(st.integers(8, 16)), draw(st.booleans())
    low = -(2 ** (bits - 1)) if signed else 0
    shape = draw(st.tuples(st.integers(4, 24), st.integers(4, 24)))
    values = np.random.default_rng(draw(st.integers(0, 999))).integers(low, low + 2**bits, shape)
    return values.astype(f"{'i' if signed else 'u'}2"), bits


greyscale_tags = st.fixed_dictionaries(
    {},
    optional={
        "RescaleSlope": st.sampled_from([0.25, 1, 3]),
        "RescaleIntercept": st.integers(-2000, 2000),
        "WindowCenter": st.integers(-5000, 70000),
        "WindowWidth": st.integers(0, 70000),
        "VOILUTFunction": st.sampled_from(["LINEAR", "LINEAR_EXACT", "SIGMOID"]),
    },
)


@seeded
@given(images(), st.sampled_from(LOSSLESS))
def test_a_lossless_syntax_loses_nothing(read, image, syntax):
    values, bits = image
    assert_allclose(read(dicom(values, syntax, BitsStored=bits)).pixels, stretch(values), atol=1e-6)


@seeded
@given(images(), greyscale_tags)
def test_brightness_follows_the_stored_value_and_monochrome1_is_its_negative(read, image, tags):
    values, bits = image
    pixels = read(dicom(values, BitsStored=bits, **tags)).pixels
    assert pixels.dtype == np.float32 and 0 <= pixels.min() < pixels.max() <= 1
    assert (np.diff(pixels.ravel()[np.argsort(values, axis=None)]) >= 0).all()
    negative = read(dicom(values, BitsStored=bits, PhotometricInterpretation="MONOCHROME1", **tags)).pixels
    assert_allclose(negative, 1 - pixels, atol=1e-6)


@seeded
@given(images(), greyscale_tags, st.integers(1, 3))
def test_a_corner_stays_in_its_corner(read, image, tags, turns):
    values, _ = image
    assert_array_equal(
        read(dicom(np.rot90(values, turns), **tags)).pixels,
        np.rot90(read(dicom(values, **tags)).pixels, turns),
    )


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
@settings(seeded, max_examples=200)
@given(
    st.sampled_from(LOSSLESS + LOSSY),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=4),
)
def test_damage_gives_an_image_or_a_message(read, syntax, changes):
    uids = {"SOPInstanceUID": "2.25.2", "SeriesInstanceUID": "2.25.3"}
    content = bytearray(
        encoded(dicom(scene(255, 0, (16, 16), "u2" if "12" in syntax.keyword else "u1"), syntax, **uids))
    )
    for place, byte in changes:
        content[int(place * len(content))] = byte
    try:
        pixels = read(bytes(content)).pixels
    except ImageError as error:
        assert changes and error.name == "image" and error.reason
    else:
        assert pixels.ndim == 2 and 0 <= pixels.min() <= pixels.max() <= 1


@settings(seeded, max_examples=30)
@given(st.lists(st.none() | st.tuples(st.integers(1, 3), st.integers(1, 3)), max_size=10), st.randoms())
def test_each_file_lands_once_with_its_own_patient_and_study(owners, random):
    with TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(owners))]
        for path, owner in zip(paths, owners, strict=True):
            if owner:
                save(dicom(PatientID=f"TEST-{owner[0]}", StudyInstanceUID=f"2.25.{owner[1]}"), path)
            else:
                path.write_text("a stray")
        random.shuffle(paths)
        with find_studies(paths) as found:
            items = list(found)
    studies = [
        [owners[int(file.name)] for file in item.files] for item in items if not isinstance(item, Skipped)
    ]
    assert sorted(studies) == sorted(
        [owner] * count for owner, count in Counter(filter(None, owners)).items()
    )
    assert len(items) - len(studies) == owners.count(None)
