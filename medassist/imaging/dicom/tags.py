"""Reading tags tolerantly: one that is empty or malformed counts as absent."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from pydicom import Dataset
from pydicom.errors import BytesLengthException


def values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        value = dataset.get(keyword)
    except (ValueError, TypeError, OverflowError, AttributeError, BytesLengthException):
        return []
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None or value in ("", b"") else [value]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(map(str, values(dataset, keyword))).strip(" \0")


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        # Some equipment writes the decimal comma of its locale.
        found = [float(str(value).replace(",", ".")) for value in values(dataset, keyword) if value != ""]
    except ValueError:
        return []
    return found if all(map(isfinite, found)) else []


def number(dataset: Dataset, keyword: str, default: float) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def for_first_frame(dataset: Dataset, macro: str) -> Dataset:
    """Enhanced objects keep in a functional group what others keep at the top."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        for group in values(dataset, groups)[:1]:
            for item in values(group, macro):
                return item
    return dataset
