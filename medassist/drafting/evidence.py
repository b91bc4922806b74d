"""What each sentence rests on: a region of the image, and the similar cases that agree with it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from medassist.analysis import Analysis, Region, Sentence
from medassist.heat import hottest_box
from medassist.models.checkpoint import Calibration


def with_evidence(
    sentence: Sentence, analysis: Analysis, calibrations: Mapping[str, Calibration]
) -> Sentence:
    view = int(analysis.tensors["main_view"][0])
    present = {finding.name for finding in analysis.findings if finding.present}
    if asserted := present.intersection(sentence.findings):
        region = Region(view, *hottest_box(analysis.heat_map(sentence.findings[0], view)))
        agreeing = [each.id for each in analysis.neighbours if asserted.issubset(each.findings)]
    else:
        # A denial points to where its findings would be. The summary denies them all.
        denied = sentence.findings or tuple(set(calibrations) - present)
        region = _usual_region(np.array([calibrations[name].usual_place for name in denied]), analysis, view)
        agreeing = [each.id for each in analysis.neighbours if set(denied).isdisjoint(each.findings)]
    return replace(sentence, region=region, neighbours=tuple(agreeing))


def _usual_region(places: np.ndarray, analysis: Analysis, view: int) -> Region:
    crop = analysis.tensors["crops"][view]
    corners = crop[:2] + np.stack([places[:, :2].min(0), places[:, 2:].max(0)]) * (crop[2:] - crop[:2])
    left, top, right, bottom = corners.flatten().tolist()
    for _ in range(int(analysis.tensors["turns"][view])):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return Region(view, left, top, right, bottom)
