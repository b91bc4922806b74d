"""The Technique and Indication sections, worded from the DICOM headers."""

from collections import Counter
from collections.abc import Iterable

from medassist.imaging.case import Header

# DICOM's View Position terms and the spellings that scanners add, frontal views first.
_VIEWS = {
    "PA": "PA",
    "AP": "AP",
    "LL": "left lateral",
    "RL": "right lateral",
    "LAT": "lateral",
    "LATERAL": "lateral",
    "LLD": "left lateral decubitus",
    "RLD": "right lateral decubitus",
    "LLO": "left lateral oblique",
    "RLO": "right lateral oblique",
    "LAO": "left anterior oblique",
    "RAO": "right anterior oblique",
    "LPO": "left posterior oblique",
    "RPO": "right posterior oblique",
}
_RADIOGRAPHY = {"", "CR", "DX", "RG", "OT", "SC"}
_CHEST = ("CHEST", "THORAX", "LUNG", "RIB")


def technique_of(headers: Iterable[Header]) -> str:
    """Says only what the headers say, and nothing when they describe another kind of examination."""
    views = list(headers)
    if not views or not all(map(_may_be_chest_radiograph, views)):
        return ""
    counts = Counter(_VIEWS.get(header.view_position.strip().upper()) for header in views)
    noun = "view" if len(views) == 1 else "views"
    if None in counts:
        return f"Chest radiograph, {len(views)} {noun}."
    names = [
        name if counts[name] == 1 else f"{name} ({counts[name]})"
        for name in dict.fromkeys(_VIEWS.values())
        if name in counts
    ]
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    return f"Chest radiograph, {listed} {noun}."


def indication_of(headers: Iterable[Header]) -> str:
    return next((header.indication for header in headers if header.indication), "")


def _may_be_chest_radiograph(header: Header) -> bool:
    part = header.body_part.strip().upper()
    return header.modality.strip().upper() in _RADIOGRAPHY and (
        not part or any(word in part for word in _CHEST)
    )
