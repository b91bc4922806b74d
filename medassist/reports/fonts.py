"""The PDF's fonts. The text font is installed with MedAssist. Those for East Asia are the system's."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import typst
from fontTools.ttLib import TTFont

_DEJAVU = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))
TEXT_FONT = _DEJAVU / "DejaVuSans.ttf"
# Linux's, then those of Windows and of macOS.
_EAST_ASIAN = (
    "Noto Sans CJK JP",
    *("Yu Gothic", "Microsoft YaHei", "Malgun Gothic"),
    *("Hiragino Sans", "Hiragino Sans GB", "Apple SD Gothic Neo"),
)


@cache
def typeset_fonts(with_system: bool) -> typst.Fonts:
    """Reading the system's fonts takes time, and most reports need none of them."""
    return typst.Fonts(include_system_fonts=with_system, include_embedded_fonts=False, font_paths=[_DEJAVU])


@cache
def east_asian_fonts() -> dict[str, Path]:
    """By family, those that this machine has, the preferred first."""
    faces = sorted(typeset_fonts(with_system=True).fonts(), key=lambda face: -abs(face.weight - 400))
    regular = {face.family: Path(face.path) for face in faces if face.path}
    return {family: regular[family] for family in _EAST_ASIAN if family in regular}


@cache
def _code_points(font: Path) -> frozenset[int]:
    # The faces of one collection have the same characters.
    with TTFont(font, lazy=True, fontNumber=0) as face:
        # Naming a CJK font's 65,535 glyphs from its outline table would take most of the time.
        face.setGlyphOrder([str(number) for number in range(face["maxp"].numGlyphs)])
        return frozenset(face.getBestCmap())


def missing_from(font: Path, characters: set[str]) -> set[str]:
    return {character for character in characters if ord(character) not in _code_points(font)}
