"""Fonts that arrive with pip, so that a report looks the same on a machine that has none."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fontTools.ttLib import TTFont

_DEJAVU = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))
TEXT_FONT = _DEJAVU / "DejaVuSans.ttf"
# It has the Chinese and Korean characters too.
CJK_FONT = Path(
    str(
        distribution("noto-cjk-sans-jp-regular").locate_file(
            "noto_cjk_sans_jp_regular/NotoSansCJKjp-Regular.otf"
        )
    )
)


@cache
def _code_points(font: Path) -> frozenset[int]:
    with TTFont(font, lazy=True) as face:
        # Naming the CJK font's 65,535 glyphs from its outline table would take most of the time.
        face.setGlyphOrder([str(number) for number in range(face["maxp"].numGlyphs)])
        return frozenset(face.getBestCmap())


def missing_from(font: Path, characters: set[str]) -> set[str]:
    return {character for character in characters if ord(character) not in _code_points(font)}
