"""What the name of an image without tags says about its study and its view."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

_FRONTAL = "pa|ap|frontal|front"
_LATERAL = "lat|lateral|ll|rl|side"
# A word ends at anything but a letter: `12pa` and `smith_pa` have one, and `spain` has none.
_VIEW = re.compile(rf"(?<![^\W\d_])(?:view\d[\W_]*)?(?:({_FRONTAL})|{_LATERAL})(?![^\W\d_])")
_OPEN_I = re.compile(r"(cxr\d+)_(?:\d+_)?im-\d+-")


def study_in(name: str) -> str | None:
    """A name without its view, such as `smith` of `smith_pa.png`. None if it names no view."""
    stem = _stem(name)
    if open_i := _OPEN_I.match(stem):
        return open_i[1]
    if len(_VIEW.findall(stem)) != 1:
        return None
    return " ".join(re.findall(r"[^\W_]+", _VIEW.sub(" ", stem)))


def names_frontal(name: str) -> bool:
    return any(_VIEW.findall(_stem(name)))


def name_one_study(names: Sequence[str]) -> bool:
    """Two that are called frontal are two examinations, or a retake: their names do not say which."""
    studies = {(PurePosixPath(name).parent, study_in(name)) for name in names}
    return len(studies) == 1 and study_in(names[0]) is not None and sum(map(names_frontal, names)) <= 1


def name_one_open_i_study(names: Sequence[str]) -> bool:
    """Its names give the study's id, so they hold for any number of frontal views."""
    return name_one_study(names) and bool(_OPEN_I.match(_stem(names[0])))


def name_several_studies(names: Sequence[str]) -> bool:
    return len({study for name in names if (study := study_in(name))}) > 1


def _stem(name: str) -> str:
    return re.sub(r"\.(png|jpe?g|tiff?|bmp|webp|gif|dcm|dicom)$", "", PurePosixPath(name).name.casefold())
