"""The lungs that the panes are aligned by, from the real model."""

from dataclasses import replace

import numpy as np
import pytest

from medassist import read_image
from medassist.imaging.case import Case, Image
from medassist.ui.readings import lungs_of, reading


def test_the_lungs_move_with_the_chest_and_none_are_made_up(assistant, chest_dicom):
    pixels = read_image(chest_dicom).pixels
    # Upside down, in the right half of a picture that is twice as wide.
    moved = np.pad(np.rot90(pixels, 2), ((0, 0), (pixels.shape[1], 0)))
    plain, other = (assistant.analyze(Case((Image(each),)), k=0) for each in (pixels, moved))
    midline = np.array(lungs_of(plain, 0)["midline"])
    assert midline[:, 0] == pytest.approx(0.5, abs=0.1) and midline[1, 1] - midline[0, 1] > 0.4
    assert np.array(lungs_of(other, 0)["midline"]) == pytest.approx(1 - midline * (0.5, 1), abs=0.03)

    unoutlined = {**plain.tensors, "frame": np.array([0.5, 0.1, 0.85], np.float32)}
    assert lungs_of(replace(plain, tensors=unoutlined), 0) is None
    assert lungs_of(replace(plain, views=(replace(plain.views[0], projection="lateral"),)), 0) is None
    assert lungs_of(plain, 1) is None
    likeliest = reading(plain, 0, "")
    assert likeliest["heat"] == reading(plain, 0, likeliest["findings"][0]["name"])["heat"]
