"""Users' text, reduced to the characters that every format can hold."""

import re

_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def multiline(text: str) -> str:
    """Every kind of line break becomes a line feed, and a control character is spelled out."""
    lines = "\n".join(text.splitlines())
    return _UNWRITABLE.sub(lambda match: code_point(match[0]), lines).strip()


def one_line(text: str) -> str:
    return re.sub("[\n\t]+", " ", multiline(text))
