"""Whether a view is a chest radiograph, and the right way up, by its header and by its pixels."""

import re

from medassist.analysis import ViewCheck
from medassist.imaging.case import Header
from medassist.imaging.orientation import Correction
from medassist.models.checkpoint import Settings
from medassist.models.embedding import Appearance
from medassist.models.encoder import CHEST, LATERAL, NEGATIVE, TURNS
from medassist.models.vision import Sight

_SURE = 0.85
_ADULT_AGE = 18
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


def patient_warnings(header: Header) -> list[str]:
    patient, warnings = header.patient, []
    if patient.age_years is not None and patient.age_years < _ADULT_AGE:
        warnings.append(
            "The header gives a child's age. The model was measured on adults, and may misread a child."
        )
    if patient.species and not re.search("homo|human", patient.species, re.IGNORECASE):
        warnings.append(
            f"The header gives the species as {patient.species}. The model knows only human chests."
        )
    return warnings


def needed_correction(sight: Sight) -> Correction:
    turns = sight.checks[TURNS].softmax(0)
    return Correction(
        quarter_turns=int(turns.argmax()) if turns[0] < 1 - _SURE else 0,
        invert=bool(sight.checks[NEGATIVE].sigmoid() > _SURE),
    )


def check_view(sight: Sight, correction: Correction, appearance: Appearance, settings: Settings) -> ViewCheck:
    """`sight` is of the view after `correction`."""
    chest = (
        float(sight.checks[CHEST]) >= settings.least_chest_logit
        and appearance.strangeness(sight) <= settings.most_strangeness
    )
    return ViewCheck(chest, "lateral" if sight.checks[LATERAL] > 0 else "frontal", correction)
