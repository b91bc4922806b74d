"""What reading files gives: images as a radiologist should see them, and the case that they make."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Patient:
    """Values are in DICOM's own notation (`Family^Given`, `YYYYMMDD`), and empty when unknown."""

    name: str = ""
    id: str = ""
    birth_date: str = ""
    sex: str = ""
    age_years: float | None = None
    species: str = ""
    issuer: str = ""
    """Who gave out the id. Two issuers may give one id to two people."""
    issuer_oid: str = ""


@dataclass(frozen=True)
class Study:
    uid: str = ""
    id: str = ""
    date: str = ""
    time: str = ""
    accession: str = ""
    description: str = ""
    referring_physician: str = ""
    institution: str = ""


@dataclass(frozen=True)
class Spacing:
    row_mm: float
    column_mm: float
    at_detector: bool


@dataclass(frozen=True)
class Header:
    """What a file says about its image. For a PNG or a JPEG every field is empty."""

    patient: Patient = Patient()
    study: Study = Study()
    series_uid: str = ""
    sop_class_uid: str = ""
    sop_instance_uid: str = ""
    modality: str = ""
    body_part: str = ""
    view_position: str = ""
    spacing: Spacing | None = None
    pixel_aspect: float = 1.0
    """A pixel's height over its width. It counts only where there is no `spacing`."""
    indication: str = ""
    """Why the study was asked for."""


@dataclass(frozen=True, eq=False)
class Image:
    pixels: Pixels = field(repr=False)
    """2-D, from 0 (black) to 1 (white), as displayed."""
    source: str = ""
    header: Header = Header()
    warnings: tuple[str, ...] = ()
    overlay: Mask | None = field(default=None, repr=False)
    """Where the file's overlay planes are set. They may name the patient, so they are not in `pixels`."""

    @property
    def pixels_with_overlay(self) -> Pixels:
        return self.pixels if self.overlay is None else np.where(self.overlay, np.float32(1), self.pixels)


@dataclass(frozen=True, eq=False)
class Case:
    """One study, with one or more views."""

    views: tuple[Image, ...]
