"""Splits by patient."""

from hashlib import sha256

SPLIT_NAMES = {
    word: split
    for split, words in {
        "train": "train training",
        "val": "val valid validation validate dev",
        "test": "test testing",
    }.items()
    for word in words.split()
}
_BY_TENTH = ("train",) * 8 + ("val", "test")


def split_of(patient: str) -> str:
    """From a hash, so that a patient stays in one split however the collection grows."""
    return _BY_TENTH[int.from_bytes(sha256(patient.casefold().encode()).digest()[:8]) % 10]
