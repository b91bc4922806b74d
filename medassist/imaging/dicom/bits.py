"""Which bits of a stored word are the pixel."""

from collections.abc import Callable

import numpy as np
from pydicom import Dataset

from medassist.imaging.dicom.tags import number, numbers
from medassist.imaging.levels import Samples

_EVIDENCE_ROWS = 256


def stored_values(dataset: Dataset, words: Samples, notes: list[str]) -> Samples:
    """Follows Bits Stored, High Bit and Pixel Representation, unless the data plainly disagree."""
    if words.dtype.kind == "f":
        return words
    width = 8 * words.itemsize
    bits = min(int(number(dataset, "BitsStored", width)) or width, width)
    signed = number(dataset, "PixelRepresentation", 0) == 1
    declared_type = f"{'i' if signed else 'u'}{words.itemsize}"
    whole = words.view(declared_type) if signed else words
    low, high = int(whole.min()), int(whole.max())
    lowest = -(1 << bits - 1) if signed else 0
    if lowest <= low and high < lowest + (1 << bits):
        return whole
    top = int(number(dataset, "HighBit", bits - 1)) + 1
    spare_above = width - top if bits <= top <= width else width - bits

    declared = (words.view(declared_type) << spare_above) >> (width - bits)
    is_padding = padding_of(dataset)
    if is_padding and whole.dtype == declared.dtype:
        np.copyto(declared, whole, where=is_padding(whole))
    # Negative values often come without their sign in the spare bits.
    in_doubt = spare_above == width - bits and not (low >= 0 and high < 1 << bits)
    rows = slice(None, None, max(1, len(whole) // _EVIDENCE_ROWS))
    if not (in_doubt and _high_bits_are_image(whole[rows], declared[rows], bits, is_padding)):
        return declared
    # Lossy compression overshoots a little, which is no fault of the header.
    if max(lowest - low, high - lowest - (1 << bits)) > (1 << bits) / 8:
        notes.append(f"The pixels use more than the {bits} bits that the file declares; all are read.")
    return whole


def padding_of(dataset: Dataset) -> Callable[[Samples], Samples] | None:
    """A test for the stored values that only fill the rectangle around the image."""
    ends = [
        int(end)
        for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")
        for end in numbers(dataset, keyword)[:1]
    ]
    if not numbers(dataset, "PixelPaddingValue"):
        return None
    ends = [as_stored(dataset, end) for end in ends]
    return lambda values: (values >= min(ends)) & (values <= max(ends))


def as_stored(dataset: Dataset, value: int) -> int:
    """Tags that hold a pixel value are often written US where they should be SS, or the reverse."""
    signed = number(dataset, "PixelRepresentation", 0) == 1
    return (value + 0x8000) % 0x10000 - 0x8000 if signed else value % 0x10000


def _high_bits_are_image(
    whole: Samples, declared: Samples, bits: int, is_padding: Callable[[Samples], Samples] | None
) -> bool:
    """Spare bits may hold an overlay or rubbish, which must go, or the image's top, which must stay.

    Where they change between neighbours, an image runs on smoothly while its lower bits wrap around.
    """
    whole, declared = whole.astype(np.int64), declared.astype(np.int64)
    step, declared_step = np.abs(np.diff(whole)), np.abs(np.diff(declared))
    changes = np.diff(whole - declared) != 0
    if declared.min() < 0:
        # Lettering puts black beside white, and in two's complement that looks like a carry.
        changes &= declared_step < (1 << bits) - 1
    if is_padding:
        padding = is_padding(declared) | is_padding(whole)
        changes &= ~(padding[:, 1:] | padding[:, :-1])
    if not changes.any():
        return False
    carries = 3 * step[changes] < declared_step[changes]
    flags = declared_step[changes] < (1 << bits) / 16
    # With many bits missing, the declared ones are mere noise under a smooth whole.
    only_noise = np.median(declared_step) > 0.15 * (1 << bits) and step.mean() < 0.05 * np.ptp(whole)
    return bool(carries.mean() > max(0.2, flags.mean()) or only_noise)
