"""From what was heard to what the editor does: spoken punctuation, sections, macros and "scratch that"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Step:
    kind: Literal["text", "section", "macro", "scratch"]
    value: str = ""
    """The words, or the name of the section or the macro."""


_MARKS = {
    "full stop": ".",
    "period": ".",
    "comma": ",",
    "semicolon": ";",
    "semi colon": ";",
    "colon": ":",
    "question mark": "?",
    "open parenthesis": "(",
    "open bracket": "(",
    "close parenthesis": ")",
    "close bracket": ")",
    "new line": "\n",
    "newline": "\n",
    "next line": "\n",
    "new paragraph": "\n\n",
}
_ARTICLES = "a|an|the|this|that|of|no|with"
# The words before and after which a mark's name means something else in a report.
_AS_A_WORD = {
    "period": (rf"{_ARTICLES}|time|operative|postoperative|year|month|week|day|hour|long|short", "of"),
    "colon": (
        rf"{_ARTICLES}|transverse|(?:a|de)scending|sigmoid|interposed|dilated|distended|filled|left|right",
        "cancer|carcinoma|interposition",
    ),
    "new line": (_ARTICLES, "placement"),
}
_SECTIONS = "indication|comparison|technique|findings|impression"
# Whisper adds marks of its own round a spoken one.
_MARK = re.compile(
    rf"[ ,.;:?]*\b({'|'.join(name.replace(' ', '[ -]') for name in _MARKS)})\b(?:[ ,.;:?](?!\d)| )*", re.I
)
# "Findings suggest pneumonia" and "Comparison is made with…" are sentences, not headings.
_SECTION = (
    rf"(?:^|(?<=[.?:\n,])) ?(?P<section>{_SECTIONS})"
    r"(?: ?[.,:\n]+|$|(?<=impression)s?\b(?! (?:of|on|is)\b)[.,:]?)"
)
_SCRATCH = r"\b(?P<scratch>scratch,? that)\b[.,!]*"


def steps_of(heard: str, macros: Sequence[str] = ()) -> list[Step]:
    """A `scratch` step is left only when what it takes back came before this recording, or is a macro."""
    steps: list[Step] = []
    for step in _commands(_MARK.sub(_written, heard), macros):
        if step.kind == "scratch" and steps and steps[-1].kind == "text":
            words = steps.pop().value
            kept = words[: _start_of_last_sentence(words)].rstrip(" ")
            steps += [Step("text", kept)] if kept else []
        else:
            steps.append(step)
    return steps


def as_text(steps: Sequence[Step]) -> str:
    """Where there is no editor, a section becomes a heading."""
    parts = (f"\n{step.value.upper()}:" if step.kind == "section" else step.value for step in steps)
    return re.sub(r" *\n *", "\n", " ".join(filter(None, parts))).strip()


def _written(match: re.Match[str]) -> str:
    name = match[1].lower().replace("-", " ")
    before, after = match.string[: match.start(1)].lower(), match.string[match.end(1) :].lower()
    if name in _AS_A_WORD:
        earlier, later = _AS_A_WORD[name]
        if re.search(rf"\b(?:{earlier}) $", before) or re.match(rf" (?:{later})\b", after):
            return match[0]
    mark = _MARKS[name]
    if mark == "(":
        return " ("
    if "\n" in mark:
        return ("." if "." in match.string[match.start() : match.start(1)] else "") + mark
    return f"{mark}." if mark == ")" and match[0].rstrip().endswith(".") else f"{mark} "


def _commands(text: str, macros: Sequence[str]) -> Iterator[Step]:
    # A name may be heard letter by letter, or as several words.
    spellings = ["[ .,-]*".join(filter(str.isalnum, name)) or "(?!)" for name in macros]
    names = "|".join(f"(?P<macro{number}>{each})" for number, each in enumerate(spellings)) or "(?!)"
    command = re.compile(rf"{_SCRATCH}|{_SECTION}|\bmacro[ ,.:]*(?:{names})\b[.,]*", re.I)
    while found := command.search(text):
        yield from _words(text[: found.start()])
        kind = found.lastgroup or ""
        if kind.startswith("macro"):
            yield Step("macro", macros[int(kind.removeprefix("macro"))])
        else:
            yield Step("scratch") if kind == "scratch" else Step("section", found[kind].lower())
        text = text[found.end() :].lstrip(" ")
    yield from _words(text)


def _words(text: str) -> Iterator[Step]:
    tidy = re.sub(r" +(?=[.,;:?)\n])|(?<=\n) +", "", text).strip(" ")
    tidy = re.sub(r"(?<!\bvs)([.?] |\n)([a-z])", lambda start: start[1] + start[2].upper(), tidy)
    if tidy:
        yield Step("text", tidy)


def _start_of_last_sentence(words: str) -> int:
    ends = re.finditer(r"[.?] |\n", words.rstrip(".? \n"))
    return max((end.end() for end in ends), default=0)
