"""The words of chest reports, and which of them follow one another.

Only whether a word or a pair is known counts, never how common it is. That would pull every report
towards the normal one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from heapq import nlargest
from itertools import pairwise
from pathlib import Path

from jellyfish import levenshtein_distance, metaphone

from medassist.datasets.openi import read_openi

_WORD = re.compile(r"[A-Za-z]+(?:'[a-z]+)?")
# "No" or "new", said quickly, is heard as the start of the next word: "notypical", "nifocal".
_GLUED = re.compile(r"\b(n(?:ew|[aeiou]))([a-z]{4,})\b", re.I)
_CLAUSE_END = re.compile(r"[.,;:\n]|XXXX")
# In nats, as Whisper's scores are.
_STRANGE_WORD, _STRANGE_PAIR = 5.0, 1.0
_LEAST_LIKENESS, _LIKENESS_A_NAT = 0.6, 0.025
_OPTIONS = 2


class Lexicon:
    def __init__(self, reports: Iterable[str], terms: str) -> None:
        seen = Counter(each for report in reports for each in set(_words_and_pairs(report)))
        self._known = {*seen, *_words_and_pairs(terms)}
        # What only one report has may be a slip of the keyboard, so it is never proposed.
        sure = {*(each for each, count in seen.items() if count > 1), *_words_and_pairs(terms)}
        self._sounds = [(each, *_sound(each)) for each in sorted(sure)]

    def strangeness(self, text: str) -> float:
        strange = (each for each in _words_and_pairs(text) if each not in self._known)
        return sum(_STRANGE_PAIR if " " in each else _STRANGE_WORD for each in strange)

    def glued(self, text: str) -> list[str]:
        """The unknown words that may hide a "no". Respelled without it, they would read well and be wrong."""
        return [found[0].lower() for found in _GLUED.finditer(text) if self._is_glued(found)]

    def unglued(self, text: str) -> str:
        """Only a clear "no" is set apart."""

        def apart(found: re.Match[str]) -> str:
            return (
                f"{found[1]} {found[2]}" if found[1].lower() == "no" and self._is_glued(found) else found[0]
            )

        return _GLUED.sub(apart, text)

    def _is_glued(self, found: re.Match[str]) -> bool:
        return found[0].lower() not in self._known and found[2].lower() in self._known

    def respellings(self, text: str) -> Iterator[str]:
        """For each unknown word, the text with the known words that sound most like it and its neighbours."""
        words = list(_WORD.finditer(text))
        for at, word in enumerate(words):
            if word[0].lower() in self._known or word[0].isupper():
                continue
            spans = {
                (words[first].start(), words[last].end())
                for first, last in ((at, at), (max(at - 1, 0), at), (at, min(at + 1, len(words) - 1)))
            }
            options = {
                (likeness - self.strangeness(respelled) * _LIKENESS_A_NAT, respelled)
                for start, end in spans
                if not _CLAUSE_END.search(text[start:end])
                for likeness, known in self._like(text[start:end])
                for respelled in [text[:start] + _cased(known, text[start:end]) + text[end:]]
            }
            yield from (respelled for _, respelled in nlargest(_OPTIONS, options))

    def _like(self, heard: str) -> Iterator[tuple[float, str]]:
        letters, sound = _sound(heard)
        for known, own_letters, own_sound in self._sounds:
            if abs(len(sound) - len(own_sound)) <= 2:
                likeness = (_likeness(letters, own_letters) + _likeness(sound, own_sound)) / 2
                if likeness >= _LEAST_LIKENESS:
                    yield likeness, known


@cache
def chest_lexicon() -> Lexicon:
    """Of Open-i's `train` reports, and of what a ward adds to those outpatients' words."""
    here = Path(__file__).parent
    reports = (record.report for record in read_openi(here) if record.split == "train")
    return Lexicon(reports, (here / "terms.txt").read_text(encoding="utf-8"))


def _words_and_pairs(text: str) -> Iterator[str]:
    for clause in _CLAUSE_END.split(text):
        words = _WORD.findall(clause.lower())
        yield from words
        yield from map(" ".join, pairwise(words))


def _sound(words: str) -> tuple[str, str]:
    letters = "".join(filter(str.isalnum, words.lower()))
    return letters, metaphone(letters)


def _likeness(first: str, second: str) -> float:
    return 1 - levenshtein_distance(first, second) / max(len(first), len(second), 1)


def _cased(known: str, heard: str) -> str:
    return known.capitalize() if heard[0].isupper() else known
