"""Reads findings out of report text, with negation, uncertainty and qualifiers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from medassist.findings import phrases

Polarity = Literal["present", "uncertain", "absent"]

_SENTENCE_END = re.compile(r"(?<!\bvs\.)(?<=[.!?])\s+|(?<=[a-z]{2}\.)(?=[A-Z])|\s*\n\s*")
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)](?!\d)\s*")
_PHRASE_BREAK = re.compile(r",|\b(?:with|without|no|or|(?<!left )(?<!right )and)\b")
# Cues reach no further than this, which also keeps the time linear in the length of the text.
_REACH = 240


@dataclass(frozen=True)
class Mention:
    finding: str
    polarity: Polarity
    side: str | None
    zone: str | None
    severity: str | None
    sentence: str


def split_sentences(text: str) -> list[str]:
    parts = (_LIST_NUMBER.sub("", part.strip()) for part in _SENTENCE_END.split(text))
    return [part for part in parts if any(character.isalpha() for character in part)]


def read_mentions(text: str) -> list[Mention]:
    return [
        mention
        for sentence in split_sentences(text)
        for clause in phrases.CLAUSE_BREAK.split(" ".join(sentence.lower().split()))
        for mention in _read_clause(clause, sentence)
    ]


def asserted(text: str) -> set[str]:
    """The findings that the text says are there, hedged or not."""
    return {mention.finding for mention in read_mentions(text) if mention.polarity != "absent"}


@lru_cache(maxsize=8192)
def findings_of_tag(tag: str) -> frozenset[str]:
    """Of a label such as `Pleural_Thickening`, or a heading with qualifiers such as `Opacity/lung/left`."""
    return frozenset(asserted(tag.replace("_", " ").replace("/", " ")))


def _read_clause(clause: str, sentence: str) -> Iterator[Mention]:
    named = set()
    for finding, naming in phrases.NAMINGS.items():
        for match in naming.finditer(clause):
            before = clause[max(0, match.start() - _REACH) : match.start()]
            after = clause[match.end() : match.end() + _REACH]
            if polarity := _polarity(before, match[0], after):
                named.add(finding)
                phrase = _PHRASE_BREAK.split(before)[-1] + match[0] + _PHRASE_BREAK.split(after)[0]
                side, zone, severity = (_qualifier(kind, phrase) for kind in ("side", "zone", "severity"))
                yield Mention(finding, polarity, side, zone, severity, sentence)
    for statement, denied in phrases.NORMAL_STATEMENTS.items():
        if statement.search(clause):
            yield from (
                Mention(name, "absent", None, None, None, sentence) for name in denied if name not in named
            )


def _polarity(before: str, naming: str, after: str) -> Polarity | None:
    if phrases.CANNOT_EXCLUDE.search(before) or phrases.DOUBT_AFTER.match(after):
        return "uncertain"
    if phrases.DENIAL_BEFORE.search(before + naming) or phrases.DENIAL_AFTER.match(after):
        return "absent"
    if phrases.HYPOTHETICAL.search(before):
        return None
    return "uncertain" if phrases.DOUBT_BEFORE.search(before + naming) else "present"


def _qualifier(kind: str, phrase: str) -> str | None:
    found = [value for value, pattern in phrases.QUALIFIER_WORDS[kind].items() if pattern.search(phrase)]
    if kind == "side" and len(found) > 1:
        return "bilateral"
    return found[0] if len(found) == 1 else None
