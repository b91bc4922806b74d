"""The words that differ between two texts."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

_TOKEN = re.compile(r"\s*(?:\w+|\S)|\s+")


@dataclass(frozen=True)
class Passage:
    kind: Literal["kept", "removed", "added"]
    text: str


def changes(before: str, after: str) -> list[Passage]:
    """The kept and added passages spell `after`. The kept and removed ones hold the words of `before`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    matcher = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)], autojunk=False)
    passages = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            passages.append(Passage("removed", "".join(old[old_start:old_end])))
        passages.append(Passage("kept" if operation == "equal" else "added", "".join(new[new_start:new_end])))
    return [passage for passage in passages if passage.text]
