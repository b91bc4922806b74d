import io

import numpy as np
import PIL.Image
import pypdf
import pytest

from medassist.imaging.case import Header, Image, Spacing
from medassist.reports.exports import export
from medassist.reports.key_images import key_images
from medassist.reports.masking import CheckedImage, cleared_images
from tests.reports.readers import read_docx
from tests.reports.samples import SIGNED, marked_image


def pictures_in(format, data):
    if format == "pdf":
        return [picture.image for picture in pypdf.PdfReader(io.BytesIO(data)).pages[0].images]
    return [PIL.Image.open(io.BytesIO(part.blob)) for part in read_docx(data).part.package.image_parts]


@pytest.mark.parametrize("format", ["pdf", "docx"])
def test_a_corner_marker_stays_in_its_corner(format):
    (picture,) = pictures_in(format, export(SIGNED, format, [marked_image()]))
    corners = np.asarray(picture.convert("L"))[np.ix_([5, -5], [5, -5])]
    assert corners == pytest.approx(np.array([[255, 26], [26, 26]]), abs=3)


def test_pixels_that_are_not_square_are_stretched():
    header = Header(spacing=Spacing(row_mm=0.2, column_mm=0.1, at_detector=False))
    (image,) = key_images((marked_image(header),))
    assert image.height_mm / image.width_mm == pytest.approx(3)


def test_the_captions_say_when_views_are_left_out():
    strip = Image(np.zeros((1, 5000), np.float32))
    assert [image.caption for image in key_images((strip,) * 6)] == [f"Image {n} of 6" for n in (1, 2, 3, 4)]


def test_a_mask_near_an_edge_leaves_no_strip():
    (masked,) = cleared_images(
        [Image(np.ones((100, 100), np.float32))], [CheckedImage(0, ((0.02, 0.5, 0.3, 0.98),))]
    )
    assert not masked.pixels[50:, :30].any() and masked.pixels[:50].all() and masked.pixels[:, 30:].all()
