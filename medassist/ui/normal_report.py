"""The normal-report template."""

from dataclasses import dataclass

from medassist.analysis import Section
from medassist.findings.vocabulary import VOCABULARY


@dataclass(frozen=True)
class TemplateLine:
    key: str
    section: Section
    text: str
    denies: tuple[str, ...]
    """The editor takes the line out when the clinician accepts one of these findings."""


def _in_groups(*groups: str) -> tuple[str, ...]:
    return tuple(name for name, term in VOCABULARY.items() if term.group in groups)


_LINES: tuple[tuple[Section, str, tuple[str, ...]], ...] = (
    ("findings", "The heart is of normal size.", _in_groups("heart")),
    ("findings", "The mediastinum has a normal outline.", _in_groups("mediastinum")),
    ("findings", "Both lungs are clear.", _in_groups("lungs")),
    ("findings", "There is no pleural effusion.", ("pleural effusion",)),
    ("findings", "There is no pneumothorax.", ("pneumothorax",)),
    ("findings", "The visible bones look normal.", _in_groups("bones")),
    ("impression", "Normal chest radiograph.", tuple(VOCABULARY)),
)
NORMAL_REPORT = tuple(TemplateLine(f"template {index}", *line) for index, line in enumerate(_LINES))
