import pytest
import torch

from medassist.imaging.case import Case
from medassist.imaging.orientation import Correction
from medassist.models.anatomy import anatomy_of


@pytest.fixture
def outlines():
    logits = torch.full((3, 64, 64), -5.0)
    logits[0, 8:52, 8:28] = logits[1, 8:56, 36:56] = logits[2, 32:52, 24:48] = 5
    return logits


def test_the_ratio_is_the_hearts_width_over_both_lungs_and_ignores_stray_pieces(outlines):
    outlines[2, 60:62, 60:62] = 5
    anatomy = anatomy_of(outlines)
    assert anatomy.ratio == pytest.approx(24 / 48, abs=0.01)
    assert (anatomy.midline, anatomy.top, anatomy.bottom) == pytest.approx((0.5, 8 / 64, 56 / 64), abs=0.01)


@pytest.mark.parametrize("hidden", [[0], [2], [0, 1, 2]])
def test_a_hidden_lung_or_heart_gives_no_ratio(outlines, hidden):
    outlines[hidden] = -5
    assert anatomy_of(outlines).ratio is None


def test_the_ratios_lines_follow_a_turned_view(assistant, analysis, chest):
    def length(line, axis):
        return abs(line[1][axis] - line[0][axis])

    ratio, turned = analysis.ratio, assistant.analyze(Case((Correction(1).apply(chest),))).ratio
    assert 0.3 < ratio.value < 0.7
    assert length(ratio.heart, 0) / length(ratio.chest, 0) == pytest.approx(ratio.value, abs=0.002)
    assert length(turned.heart, 1) / length(turned.chest, 1) == pytest.approx(ratio.value, abs=0.02)
