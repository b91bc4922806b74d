"""Reading DICOM's notation for names, dates and times."""

import re
from dataclasses import dataclass
from datetime import date, time

from medassist.reports.text import one_line


@dataclass(frozen=True)
class Name:
    """A person's name in one script."""

    representation: str
    """alphabetic, ideographic or phonetic"""
    family: str = ""
    given: str = ""
    middle: str = ""
    prefix: str = ""
    suffix: str = ""

    def __str__(self) -> str:
        forenames = " ".join(filter(None, (self.prefix, self.given, self.middle)))
        separator = ", " if self.representation == "alphabetic" else " "
        return separator.join(filter(None, (self.family, forenames, self.suffix)))


def parse_name(value: str) -> list[Name]:
    groups = zip(("alphabetic", "ideographic", "phonetic"), one_line(value).split("=", 2), strict=False)
    return [
        Name(representation, *(part.strip("^ ") for part in group.split("^", 4)))
        for representation, group in groups
        if group.strip("^ ")
    ]


def display_name(value: str) -> str:
    """`Test^Anna` gives `Test, Anna`. Spellings in other scripts follow after a slash."""
    return " / ".join(map(str, parse_name(value)))


def parse_date(value: str) -> date | None:
    match = re.fullmatch(r"([1-9]\d{3})[.-]?(\d\d)[.-]?(\d\d)", value.strip())
    try:
        return match and date(*map(int, match.groups()))
    except ValueError:
        return None


def parse_time(value: str) -> time | None:
    match = re.fullmatch(r"([01]\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d)(?:\.\d*)?)?)?", value.strip())
    return match and time(int(match[1]), int(match[2] or 0), int(match[3] or 0))
