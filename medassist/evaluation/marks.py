"""How often a draft denies an urgent finding that is there, and how often a normal study is marked."""

from collections.abc import Iterator, Sequence

from medassist.datasets.nih import is_sharp
from medassist.evaluation.figures import Figure, share
from medassist.evaluation.readings import Reading
from medassist.training.calibration import URGENT

_TABLE = "Urgent findings"


def mark_figures(readings: Sequence[Reading]) -> Iterator[Figure]:
    sharp = [reading for reading in readings if is_sharp(reading.record)]
    normals = [each for each in sharp if each.record.collection == "openi" and "normal" in each.record.tags]
    wards = [each for each in sharp if each.record.collection == "nih"]
    for name in URGENT:
        if normals:
            raised = [name in each.called | _marked(each) for each in normals]
            yield share(f"{_TABLE} on Open-i's normal studies", name, "marked or called", raised)
        if others := [each for each in wards if name not in each.record.findings]:
            raised = [name in each.called | _marked(each) for each in others]
            yield share(f"{_TABLE} on NIH's images without them", name, "marked or called", raised)
        if having := [reading for reading in sharp if name in reading.record.findings]:
            yield share(_TABLE, name, "called", [name in each.called for each in having])
            missed = [name not in each.called | _marked(each) for each in having]
            yield share(_TABLE, name, "neither called nor marked", missed)
    if normals:
        unmarked = [not _marked(each) for each in normals]
        yield share("Drafts", "Share of normal studies drafted without a mark", "value", unmarked)


def _marked(reading: Reading) -> set[str]:
    return {finding.name for finding in reading.analysis.findings if finding.needs_look}
