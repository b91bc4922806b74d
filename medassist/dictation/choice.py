"""Chooses among Whisper's guesses by their sound and by our words."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from math import inf

from medassist.dictation.lexicon import Lexicon

# The vocabulary has no say in these: a wrong one reads well, and turns the report round.
_CRUCIAL = re.compile(r"\b(?:no|not|without|upper|lower|\d+)\b|\b(?:hyper|hypo|increas|decreas)|n't\b")
# It may find one in "white lower lobe", but never drops or changes one.
_SIDE = re.compile(r"\b(?:left|right)\b")
# In nats. Past this, a garbled word is safer than a likely one that was not said.
_MOST_LOSS = 7.0
# Each costs a pass of the decoder.
_MOST_TRIES = 4


def likeliest(guesses: Mapping[str, float], score: Callable[[str], float], lexicon: Lexicon) -> str:
    """`guesses` and `score` give the log probability of a text, by the recording."""

    def worth(text: str) -> float:
        is_near = scores[text] >= scores[heard] - _MOST_LOSS
        return scores[text] - lexicon.strangeness(text) if is_near else -inf

    def is_allowed(text: str) -> bool:
        keeps_sides = _count(_SIDE, text) >= _count(_SIDE, heard)
        keeps_glued = lexicon.glued(text) == lexicon.glued(heard)
        return keeps_sides and keeps_glued and _count(_CRUCIAL, text) == _count(_CRUCIAL, heard)

    guesses = {lexicon.unglued(text): guesses[text] for text in sorted(guesses, key=guesses.__getitem__)}
    heard = max(guesses, key=guesses.__getitem__)
    scores = {text: value for text, value in guesses.items() if is_allowed(text)}
    for _ in range(_MOST_TRIES):
        respellings = lexicon.respellings(max(scores, key=worth))
        untried = next((text for text in respellings if text not in scores and is_allowed(text)), None)
        if untried is None:
            break
        scores[untried] = score(untried)
    return max(scores, key=worth)


def _count(words: re.Pattern[str], text: str) -> Counter[str]:
    return Counter(words.findall(text.lower()))
