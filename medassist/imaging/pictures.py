"""PNG, JPEG, TIFF, BMP, WebP and GIF."""

from io import BytesIO
from typing import BinaryIO

import imagecodecs
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from medassist.imaging.case import Header, Pixels
from medassist.imaging.codestreams import describe, whole_jpeg
from medassist.imaging.errors import TRUNCATED, ImageError
from medassist.imaging.levels import Samples, fraction_of, luminance, stretched
from medassist.imaging.limits import Limits

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")
_DETECTOR_DEPTHS = (8, 10, 12, 14, 15, 16)
# EXIF orientation: whether to mirror, then how many quarter turns anticlockwise.
_ORIENTATIONS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}
_WHITE_IS_ZERO, _SEPARATE_PLANES = 0, 2


class PictureFile:
    header = Header()

    def __init__(self, stream: BinaryIO, limits: Limits) -> None:
        self._stream = stream
        try:
            self._picture = PIL.Image.open(stream, formats=_FORMATS)
        except PIL.Image.DecompressionBombError:
            raise ImageError(f"the image is too large; the limit is {limits.pixels:,} pixels.") from None
        except PIL.UnidentifiedImageError:
            raise ImageError("the file is damaged or truncated: its header cannot be read.") from None
        self.columns, self.rows = self._picture.size
        limits.check_image(self.rows, self.columns)

    def decode(self, smallest_side: int | None) -> tuple[Pixels, list[str]]:
        picture = self._picture
        # A phone's JPEG holds previews and depth maps as further frames.
        several = picture.format != "MPO" and getattr(picture, "is_animated", False)
        notes = ["The file holds several images; only the first is read."] if several else []
        if picture.format == "PNG":
            pixels = self._png()
        elif picture.format in ("JPEG", "MPO"):
            pixels = self._jpeg()
        elif picture.format == "TIFF" and np.max(picture.getexif().get(Tag.BitsPerSample, 1)) > 8:
            pixels = self._deep_tiff()
        else:
            pixels = self._eight_bit()
        return np.ascontiguousarray(pixels), notes

    def _content(self) -> bytes:
        self._stream.seek(0)
        return self._stream.read()

    def _png(self) -> Pixels:
        # Pillow keeps 8 bits of 16-bit colour, and checks neither the checksums nor the count of rows.
        content = self._content()
        if b"IEND" not in content:
            raise ImageError(TRUNCATED)
        pixels = _grey(imagecodecs.png_decode(content))
        has_exif = any(mark in content for mark in (b"eXIf", b"profile type exif", b"tiff:Orientation"))
        return _upright(pixels, self._picture.getexif() if has_exif else PIL.Image.Exif())

    def _jpeg(self) -> Pixels:
        def decode(content: bytes) -> Samples:
            return np.asarray(PIL.Image.open(BytesIO(content), formats=["JPEG"]).convert("L"))

        content = self._content()
        return _upright(_grey(whole_jpeg(content, describe(content).bits, decode)), self._picture.getexif())

    def _deep_tiff(self) -> Pixels:
        tags = self._picture.getexif()
        samples = imagecodecs.tiff_decode(self._content())
        if samples.ndim == 3 and tags.get(Tag.PlanarConfiguration) == _SEPARATE_PLANES:
            samples = np.moveaxis(samples, 0, -1)
        if self._picture.mode == "CMYK":
            return self._eight_bit()
        pixels = _grey(samples)
        return _upright(
            1 - pixels if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO else pixels, tags
        )

    def _eight_bit(self) -> Pixels:
        picture: PIL.Image.Image = self._picture
        picture.load()
        # Asked after loading, which itself turns a TIFF and then drops its tag.
        exif = picture.getexif()
        if picture.mode == "LAB":
            picture = picture.getchannel("L")
        elif picture.has_transparency_data:
            picture = picture.convert("RGBA")
        else:
            picture = picture.convert("L")
        return _upright(_grey(np.asarray(picture)), exif)


def _grey(samples: Samples) -> Pixels:
    """From grey or RGB, with or without alpha. What is transparent shows the viewer's black."""
    if samples.ndim == 2:
        return _scaled(samples)
    channels = samples.shape[2]
    pixels = _scaled(luminance(samples[..., :3]) if channels >= 3 else samples[..., 0])
    # Some programs write an alpha channel that they never filled.
    if channels in (2, 4) and samples[..., -1].any():
        pixels *= _scaled(samples[..., -1])
    return pixels


def _scaled(grey: Samples) -> Pixels:
    if grey.dtype == np.uint8:
        return fraction_of(grey, 255)
    if grey.dtype.kind == "f" and not np.isfinite(grey).all():
        raise ImageError("the image holds values that are not numbers.")
    low, high = float(grey.min()), float(grey.max())
    if grey.dtype.kind == "f":
        return stretched(grey, 0, 1) if low >= 0 and high <= 1 else stretched(grey, low, high)
    if low < 0 or high > 0xFFFF:
        return stretched(grey, low, high)
    # A detector's 10 to 15 bits are often saved in 16 without scaling.
    return fraction_of(grey, next(2**bits - 1 for bits in _DETECTOR_DEPTHS if high < 2**bits))


def _upright(pixels: Pixels, exif: PIL.Image.Exif) -> Pixels:
    mirrored, turns = _ORIENTATIONS.get(exif.get(Tag.Orientation, 1), (0, 0))
    return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)
