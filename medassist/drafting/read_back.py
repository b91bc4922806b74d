"""Whether a sentence says its plan and nothing else."""

import re
from functools import lru_cache

from medassist.drafting.plan import COVERED, NAMED_DENIALS, Slot
from medassist.findings.phrases import words
from medassist.findings.reader import read_mentions
from medassist.findings.unseen import unseen_in_image

# The reader knows findings only, so it would miss an invented "patchy" or "rib". Words not listed here fail.
_GRAMMAR = "the a an there is are appear appears of in and or with for both"
_SEEN = "seen noted present identified demonstrated visualized evident evidence"
_NORMAL = "normal unremarkable within limits appearance"
_ASSERTING = f"{_GRAMMAR} {_SEEN} possible questionable suspected may be"
_WORDS = {
    "heart": f"{_GRAMMAR} {_NORMAL} heart cardiac silhouette size sized contour contours not enlarged",
    "mediastinum": f"{_GRAMMAR} {_NORMAL} mediastinum mediastinal silhouette contour contours",
    "lungs": f"{_GRAMMAR} lungs clear bilaterally",
    "airspaces": f"{_GRAMMAR} {_SEEN} no focal consolidation",
    "pleura": f"{_GRAMMAR} {_SEEN} no pleural effusion effusions pneumothorax",
    "bones": f"{_GRAMMAR} {_SEEN} no acute bony osseous abnormality abnormalities findings",
    "summary": "no acute active cardiopulmonary abnormality abnormalities disease process findings"
    " evidence of",
}
_OWN_WORDS = {
    "degenerative changes": "thoracic spine",
    "granulomatous disease": "old",
    "vascular congestion": "pulmonary",
    "nodule": "pulmonary",
    "opacity": "pulmonary",
    "catheter": "indwelling",
}
_MUST_SAY = {
    "mediastinum": words(r"mediastin\w+ .*(?:normal|unremarkable)|normal mediastin\w+"),
    "bones": words(r"no (?:\w+ )*acute (?:bony|osseous) (?:abnormalit\w+|findings)"),
    "summary": words(
        r"no (?:evidence of )?(?:acute|active) (?:\w+ )?(?:abnormalit\w+|disease|process|findings)"
    ),
}


@lru_cache(maxsize=4096)
def says_its_plan(sentence: str, slot: Slot) -> bool:
    text = sentence.lower()
    used = re.findall(r"\w+", text)
    content = [word for word in used if word not in _GRAMMAR.split()]
    stutters = len(content) != len(set(content))
    if not text[0].isalpha() or stutters or not set(used) <= _allowed_words(slot) or unseen_in_image(text):
        return False
    mentions = read_mentions(sentence)
    if slot.polarity != "absent":
        read = [(each.finding, each.polarity, each.side, each.zone, each.severity) for each in mentions]
        return slot.topic in text and read == [
            (slot.topic, slot.polarity, slot.side, slot.zone, slot.severity)
        ]
    if any(mention.polarity != "absent" for mention in mentions):
        return False
    if slot.topic in _MUST_SAY:
        return bool(_MUST_SAY[slot.topic].search(text))
    denied = {mention.finding for mention in mentions}
    if slot.topic in NAMED_DENIALS:
        return denied == set(slot.findings)
    return bool(denied) and denied <= set(COVERED[slot.topic])


def _allowed_words(slot: Slot) -> set[str]:
    if slot.polarity == "absent":
        return set(_WORDS[slot.topic].split())
    stated = (
        slot.topic,
        slot.severity,
        slot.side and f"{slot.side} sided",
        slot.zone and f"{slot.zone} zone",
    )
    return set(" ".join(filter(None, (_ASSERTING, _OWN_WORDS.get(slot.topic), *stated))).split())
