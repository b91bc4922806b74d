"""Warnings before signing. The clinician may sign regardless."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from medassist.analysis import Override
from medassist.findings.phrases import CLEAR_LUNGS, NAMINGS, QUALIFIER_WORDS, words
from medassist.findings.reader import Mention, read_mentions, split_sentences
from medassist.findings.vocabulary import VOCABULARY
from medassist.reports.report import Sections

_PLACEHOLDER = re.compile(
    r"\[[^\[\]\n]{0,80}\]|\{+[^{}\n]{0,80}\}+|<[A-Za-z][\w /|-]{0,40}>"
    r"|(?i:\bx{3,}\b|\b(?:todo|tbd)\b)|_{2,}|\*{3,}|\?{2,}"
)
# "No new nodule" and "no displaced fracture" leave room for an old one.
_NARROWING = words(
    r"other|otherwise|additional|further|new|elsewhere|remaining|remainder|rest|acute|displaced"
    r"|suspicious|noncalcified|significant|sizable|overt|frank|tension|cavitary|confluent|developing"
)
_NO_ACUTE_DISEASE = re.compile(
    r"no (?:\w+ ){0,3}(?:acute|active)(?: (?:cardio-?pulmonary|intrathoracic|thoracic|chest|radiographic))*"
    r" (?:abnormalit(?:y|ies)|disease|process|findings?)(?: (?:is |are )?(?:seen|identified))?\W*"
)
_NORMAL_STUDY = re.compile(
    r"(?:(?:normal|negative|unremarkable)(?: (?:chest|radiographs?|x-?rays?|study|exam|examination))*"
    r"|no abnormalit(?:y|ies)(?: (?:is |are )?(?:seen|identified|detected))?)\W*"
)
# The least urgency of a finding that each of those statements contradicts.
_ALL_CLEAR = {_NO_ACUTE_DISEASE: 0.65, _NORMAL_STUDY: 0.4}
_SIDE_OF_THE_HEART = words(r"(?:left|right)(?:-sided)? (?:heart|ventric\w+|atri\w+)")
_OUTSIDE_THE_LUNGS = words(
    r"mediastin\w+|hilar|hil[au]m?|paratracheal|pleural|thyroid|breast|skin|wall|soft[- ]tissue"
)
_QUOTE_LENGTH = 120


def check_report(sections: Sections, confirmed: Mapping[str, Override]) -> list[str]:
    """`confirmed` holds the findings that the clinician accepted, rejected or added."""
    in_findings, in_impression = read_mentions(sections.findings), read_mentions(sections.impression)
    mentions = list(dict.fromkeys(in_findings + in_impression))
    warnings: list[str] = []
    for name, override in confirmed.items():
        warnings += _against_confirmed(name, override, [m for m in mentions if m.finding == name])
    warnings += _against_itself(mentions)
    warnings += _against_clear_lungs(sections, mentions)
    warnings += _against_all_clear(sections, mentions)
    warnings += list(_sides_of_findings(in_findings, in_impression)) or _sides_of_sections(sections)
    if not any(character.isalnum() for character in sections.impression):
        warnings.append("The Impression is empty.")
    warnings += _placeholders(sections)
    return list(dict.fromkeys(warnings))


def _against_confirmed(name: str, override: Override, mentions: list[Mention]) -> Iterator[str]:
    asserted = _asserted(mentions)
    if not override.present:
        if asserted:
            yield f"You rejected {name}, but the report says {_quote(asserted[0].sentence)}"
        return
    claim = Mention(name, "present", override.side, override.zone, override.severity, "")
    if denial := next((mention for mention in mentions if _denies(mention, claim)), None):
        yield f"You confirmed {name}, but the report says {_quote(denial.sentence)}"
    elif not asserted:
        yield f"You confirmed {name}, but the report does not state it."
    for kind, values in VOCABULARY[name].qualifiers.items():
        chosen = getattr(override, kind)
        stated = [mention for mention in asserted if getattr(mention, kind) in values]
        said = {getattr(mention, kind) for mention in stated}
        agrees = chosen in said or (chosen == "bilateral" and said >= {"left", "right"})
        if chosen and stated and not agrees:
            yield f"You set {name} to {chosen}, but the report says {_quote(stated[0].sentence)}"


def _against_itself(mentions: list[Mention]) -> Iterator[str]:
    for name in dict.fromkeys(mention.finding for mention in mentions):
        about = [mention for mention in mentions if mention.finding == name]
        denials = [mention for mention in about if mention.polarity == "absent"]
        clashes = (
            (claim, denial)
            for claim in _asserted(about)
            for denial in denials
            if claim.sentence != denial.sentence and _denies(denial, claim)
        )
        if clash := next(clashes, None):
            yield _contradiction(name, clash[0].sentence, clash[1].sentence)


def _against_clear_lungs(sections: Sections, mentions: list[Mention]) -> Iterator[str]:
    """The reader does not take "clear lungs" to deny a nodule or a mass, which may lie outside them."""
    lumps = (each for each in _asserted(mentions) if each.finding in ("nodule", "mass"))
    if lump := next((each for each in lumps if not _OUTSIDE_THE_LUNGS.search(_plain(each.sentence))), None):
        for sentence in split_sentences(f"{sections.findings}\n{sections.impression}"):
            plain = _plain(sentence)
            if sentence != lump.sentence and CLEAR_LUNGS.search(plain) and not _NARROWING.search(plain):
                yield _contradiction(lump.finding, lump.sentence, sentence)


def _against_all_clear(sections: Sections, mentions: list[Mention]) -> Iterator[str]:
    present = [mention for mention in mentions if mention.polarity == "present"]
    worst = max(present, key=lambda mention: VOCABULARY[mention.finding].urgency, default=None)
    if worst is None:
        return
    for sentence in split_sentences(f"{sections.findings}\n{sections.impression}"):
        for statement, urgency in _ALL_CLEAR.items():
            if VOCABULARY[worst.finding].urgency >= urgency and statement.fullmatch(_plain(sentence)):
                yield _contradiction(worst.finding, worst.sentence, sentence)


def _denies(denial: Mention, claim: Mention) -> bool:
    """A denial of a right or a large effusion leaves room for a small one on the left."""
    same_side = denial.side in (None, "bilateral") or denial.side in _sides([claim])
    return (
        denial.polarity == "absent"
        and same_side
        and denial.zone in (None, claim.zone)
        and denial.severity in (None, claim.severity)
        and _narrowing(denial) <= _narrowing(claim)
    )


def _narrowing(mention: Mention) -> set[str]:
    sentence = _plain(mention.sentence)
    if naming := NAMINGS[mention.finding].search(sentence):
        before = re.split(r",|\bor\b|\bno\b", sentence[: naming.start()])[-1]
        after = re.findall("elsewhere", sentence[naming.end() :])
        return {*_NARROWING.findall(before), *after}
    return set(_NARROWING.findall(sentence))


def _sides_of_findings(in_findings: list[Mention], in_impression: list[Mention]) -> Iterator[str]:
    described, concluded = _asserted(in_findings), _asserted(in_impression)
    in_lungs = [mention for mention in described if VOCABULARY[mention.finding].group == "lungs"]
    for name in dict.fromkeys(mention.finding for mention in concluded):
        same = [mention for mention in described if mention.finding == name]
        # An opacity in the Findings is often a pneumonia in the Impression.
        related = in_lungs if VOCABULARY[name].group == "lungs" else same
        there = _sides(same or related)
        here = _sides([mention for mention in concluded if mention.finding == name])
        gained = here - _sides(related) and all(mention.side for mention in related)
        lost = len(here) == 1 and {mention.side for mention in same} == {"bilateral"}
        if VOCABULARY[name].sides and there and here and (here.isdisjoint(there) or gained or lost):
            yield (
                f"Left and right differ for {name}: the Findings say {_side_word(there)}, "
                f"and the Impression says {_side_word(here)}."
            )


def _sides_of_sections(sections: Sections) -> list[str]:
    """For what the vocabulary has no word for."""
    there, here = _sides_named(sections.findings), _sides_named(sections.impression)
    if len(there) == len(here) == 1 and there != here:
        return [
            f"Left and right differ: the Findings say only {_side_word(there)}, "
            f"and the Impression says {_side_word(here)}."
        ]
    return []


def _placeholders(sections: Sections) -> Iterator[str]:
    for name, text in asdict(sections).items():
        if found := list(dict.fromkeys(_PLACEHOLDER.findall(text))):
            yield f"A placeholder is left in the {name.capitalize()}: {_quote(', '.join(found))}"


def _asserted(mentions: list[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.polarity != "absent"]


def _sides(mentions: list[Mention]) -> set[str]:
    return _unfolded({mention.side for mention in mentions if mention.side})


def _sides_named(text: str) -> set[str]:
    plain = _SIDE_OF_THE_HEART.sub("", _plain(text))
    return _unfolded({side for side, pattern in QUALIFIER_WORDS["side"].items() if pattern.search(plain)})


def _unfolded(sides: set[str]) -> set[str]:
    return {"left", "right"} if "bilateral" in sides else sides


def _side_word(sides: set[str]) -> str:
    return "bilateral" if len(sides) > 1 else next(iter(sides))


def _contradiction(name: str, claim: str, denial: str) -> str:
    return f"The report contradicts itself on {name}: {_quote(claim)} and {_quote(denial)}"


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _quote(text: str) -> str:
    return f"“{text}”" if len(text) <= _QUOTE_LENGTH else f"“{text[:_QUOTE_LENGTH]}…”"
