"""From the captioner's words to a sentence in ordinary case and punctuation."""

import re
from collections.abc import Sequence

from medassist.drafting.plan import NAMED_DENIALS, Slot
from medassist.findings.vocabulary import VOCABULARY

# The captioner writes this word where a finding's severity, side and zone belong, and never chooses them.
QUALIFIERS = "<qualifiers>"

_FIXED_NORMALS = {
    "heart": "heart size is normal",
    "mediastinum": "the mediastinum is unremarkable",
    "lungs": "the lungs are clear",
    "bones": "no acute bony abnormality",
    "summary": "no acute cardiopulmonary abnormality",
}


def sentence_of(words: Sequence[str], slot: Slot) -> str:
    text = " ".join(words).replace(QUALIFIERS, _qualifiers(slot)).replace(" ,", ",")
    text = " ".join(text.split()).replace(" a bilateral", " bilateral")
    text = re.sub(r"^a bilateral", "bilateral", text)
    text = re.sub(r"\ba (?=[aeiou])", "an ", text)
    return f"{text[:1].upper()}{text[1:]}."


def fixed_phrase(slot: Slot) -> str:
    """The last resort, when no candidate says its plan."""
    if slot.topic in NAMED_DENIALS:
        return sentence_of(["no", " or ".join(slot.findings)], slot)
    if slot.polarity == "absent":
        return sentence_of([_FIXED_NORMALS[slot.topic]], slot)
    return sentence_of(["possible" if slot.polarity == "uncertain" else "", QUALIFIERS, slot.topic], slot)


def _qualifiers(slot: Slot) -> str:
    side = slot.side
    if side in ("left", "right") and VOCABULARY[slot.topic].group in ("devices", "bones"):
        side = f"{side}-sided"
    return " ".join(filter(None, (slot.severity, side, slot.zone and f"{slot.zone} zone")))
