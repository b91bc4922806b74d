"""Whether a header describes a chest radiograph."""

import re

from medassist.imaging.case import Header

# Radiography, digitised film, and the codes that converters write when they do not know.
_PROJECTION_MODALITIES = {"", "CR", "DX", "DR", "RG", "XR", "RX", "OT", "SC", "DF", "DS"}
_CHEST = re.compile(r"CHEST|TH?ORAX|LUNG")
# Sites name the chest in their own words and languages, so only known other parts count against an image.
_OTHER_PARTS = re.compile(
    r"ABDOMEN|PELVI|\bHIP|KNEE|ANKLE|FOOT|\bTOE|\bLEG\b|FEMUR|TIBIA|THIGH|HAND|FINGER|THUMB|WRIST|ELBOW|\bARM\b|FOREARM"
    r"|HUMERUS|SHOULDER|EXTREMITY|SKULL|HEAD|BRAIN|NECK|JAW|MANDIBLE|TEETH|SPINE|BREAST"
)


def header_objection(header: Header) -> str | None:
    """Why the header rules out a chest radiograph, if it does."""
    part = header.body_part.upper()
    if header.modality.upper() not in _PROJECTION_MODALITIES:
        return f"its header gives the modality as {header.modality}"
    if _OTHER_PARTS.search(part) and not _CHEST.search(part):
        return f"its header gives the body part as {header.body_part}"
    return None


def names_chest(header: Header) -> bool:
    return bool(_CHEST.search(header.body_part.upper()))
