"""How much input is accepted. Every limit is checked before anything is decoded."""

from dataclasses import dataclass
from math import ceil

from medassist.imaging.errors import ImageError

MB = 1_000_000
# A `smallest_side`: the model needs no more pixels, and an export's key images look sharp at this size.
ENOUGH_FOR_THE_MODEL = 512


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 500 * MB
    pixels: int = 80_000_000
    frames: int = 1000
    views: int = 64
    case_pixels: int = 200_000_000
    files: int = 50_000
    unpacked_bytes: int = 8000 * MB

    def check_file(self, size: int) -> None:
        if size > self.file_bytes:
            raise ImageError(
                f"the file holds {ceil(size / MB):,} MB; the limit is {self.file_bytes / MB:,g} MB."
            )

    def check_image(self, rows: int, columns: int, frames: int = 1) -> None:
        if min(rows, columns, frames) < 1:
            raise ImageError("the file is damaged: it gives its image no size.")
        if rows * columns > self.pixels:
            raise ImageError(f"the image has {columns} × {rows} pixels; the limit is {self.pixels:,} pixels.")
        if frames > self.frames:
            raise ImageError(f"the file has {frames:,} frames; the limit is {self.frames:,}.")

    def check_case(self, views: int, pixels: int) -> None:
        if views > self.views:
            raise ImageError(f"Too many images for one case; the limit is {self.views}.")
        if pixels > self.case_pixels:
            raise ImageError(f"Too many pixels for one case; the limit is {self.case_pixels:,}.")

    def check_count(self, files: int) -> None:
        if files > self.files:
            raise ImageError(f"Too many files at once; the limit is {self.files:,}.")

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_bytes:
            limit = self.unpacked_bytes / MB
            raise ImageError(f"it unpacks to {ceil(size / MB):,} MB; the limit is {limit:,g} MB.")


LIMITS = Limits()
DEMO_LIMITS = Limits(
    file_bytes=60 * MB,
    pixels=25_000_000,
    frames=100,
    views=8,
    case_pixels=50_000_000,
    files=100,
    unpacked_bytes=300 * MB,
)
