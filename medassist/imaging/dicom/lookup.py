"""The lookup tables that a file carries."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from medassist.imaging.dicom.tags import values
from medassist.imaging.errors import ImageError
from medassist.imaging.levels import Samples


@dataclass(frozen=True)
class Lut:
    first: int
    entries: Samples
    white: int

    def __call__(self, inputs: Samples) -> Samples:
        return self.entries[
            np.clip(inputs - np.float64(self.first), 0, len(self.entries) - 1).astype(np.intp)
        ]


def luts_in(dataset: Dataset, keyword: str, signed_input: bool, optional: bool = False) -> list[Lut]:
    """A damaged table is an error, unless it is `optional`: then it is left out."""
    found = []
    for item in values(dataset, keyword):
        descriptor, data = values(item, "LUTDescriptor"), values(item, "LUTData")
        if len(descriptor) != 3 or not data:
            continue
        count, first, bits = descriptor[0] % 0x10000 or 0x10000, descriptor[1] % 0x10000, descriptor[2]
        if isinstance(data[0], bytes):
            entries = np.frombuffer(data[0], "<u2" if item.original_encoding[1] else ">u2")
        else:
            entries = np.array(data).astype(np.uint16)
        if bits <= 8 and len(entries) == (count + 1) // 2 < count:
            entries = entries.astype("<u2").view(np.uint8)
        # A count of 65,535 for 65,536 entries, or the reverse, is a common slip.
        if len(entries) < count - 1:
            if optional:
                continue
            raise ImageError("the file is damaged: a lookup table is shorter than it declares.")
        if first >= 0x8000 and (signed_input or descriptor[1] < 0):
            first -= 0x10000
        used_bits = int(entries.max()).bit_length()
        # The entries overrule a depth that cannot be right.
        depth = bits if used_bits <= bits <= 16 and used_bits > bits - 4 else max(used_bits, 8)
        found.append(Lut(first, entries[:count].astype(np.float64), 2**depth - 1))
    return found
