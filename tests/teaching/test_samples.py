from dataclasses import replace
from random import Random
from types import SimpleNamespace

import PIL.Image
import pytest

from medassist.analysis import Neighbour, ReferenceView
from medassist.errors import MedAssistError
from medassist.teaching.samples import library_key, sample


@pytest.fixture
def cases(tmp_path):
    """One in ten is abnormal. Of every three, one has no picture and one a picture that is too small."""
    views = [()]
    for side in (128, 256):
        PIL.Image.new("L", (side, side)).save(tmp_path / f"{side}.png")
        views.append((ReferenceView(tmp_path / f"{side}.png", "frontal"),))
    return [
        Neighbour(str(n), 0, "", "", (), () if n % 10 else ("mass",), views[n % 3], collection="nih")
        for n in range(1500)
    ]


def library_of(cases):
    return SimpleNamespace(sample=lambda query, k, seed: Random(seed).sample(cases, len(cases))[:k])


def test_a_sample_can_be_read_is_new_and_is_often_abnormal(cases):
    seen = {library_key(case) for case in cases[:300]}
    samples = [sample(library_of(cases), "nih", 20, seen, seed) for seed in range(5)]
    assert all(len({case.id for case in each}) == 20 for each in samples)
    assert all(int(case.id) % 3 == 2 and int(case.id) >= 300 for each in samples for case in each)
    abnormal = [sum(bool(case.findings) for case in each) for each in samples]
    assert 50 <= sum(abnormal) <= 70 and len(set(abnormal)) > 1


def test_a_small_library_gives_what_it_has(cases):
    assert {case.id for case in sample(library_of(cases[:9]), "nih", 20, (), 0)} == {"2", "5", "8"}
    lateral = replace(cases[2], views=(replace(cases[2].views[0], projection="lateral"),))
    silent_caption = replace(cases[5], collection="roco")
    with pytest.raises(MedAssistError, match="pictures on this machine"):
        sample(library_of([*cases[:2], lateral, silent_caption]), "nih", 20, (), 0)
