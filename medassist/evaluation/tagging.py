"""How well the findings match the collections' labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from medassist.datasets.record import Record
from medassist.evaluation.figures import Figure, auroc, calibration_error, estimate, precision, recall, share
from medassist.evaluation.readings import Reading, membership, probabilities_of, truths_of
from medassist.findings.vocabulary import CORE_FINDINGS, FINDINGS

NIH_FINDINGS = ("cardiomegaly", "pleural effusion", "atelectasis", "pneumothorax")
_TAG_KINDS: dict[str, Callable[[Record], set[str]]] = {
    "MTI tags": lambda record: {tag.lower() for tag in record.automatic_tags} - {"normal"},
    "manual tags": lambda record: {tag.lower() for tag in record.tags} - {"normal"},
}


def openi_figures(readings: Sequence[Reading]) -> Iterator[Figure]:
    truths, scores = truths_of(readings, CORE_FINDINGS), probabilities_of(readings, CORE_FINDINGS)
    yield estimate("Headline", "Open-i, mean AUROC of the core findings", "value", auroc, truths, scores)
    yield from _each_finding("Each finding on Open-i", readings, FINDINGS)
    for column, name in enumerate(CORE_FINDINGS):
        own = truths[:, column], scores[:, column]
        yield estimate(
            "Core findings", name, "calibration error", calibration_error, *own, positives=own[0].sum()
        )


def nih_figures(readings: Sequence[Reading]) -> Iterator[Figure]:
    """Sharpness gives some labels away, so that no figure mixes the strata."""
    for stratum in sorted({reading.record.facts["stratum"] for reading in readings}):
        within = [reading for reading in readings if reading.record.facts["stratum"] == stratum]
        name = f"NIH at {stratum} px" if stratum else "NIH"
        truths, scores = truths_of(within, NIH_FINDINGS), probabilities_of(within, NIH_FINDINGS)
        yield estimate("Headline", f"{name}, mean AUROC of its four", "value", auroc, truths, scores)
        yield from _each_finding(f"Each finding on {name}", within, NIH_FINDINGS)
        groups = defaultdict(list)
        for reading in within:
            for group in _groups_of(reading.record):
                groups[group].append(reading)
        for group, members in sorted(groups.items()):
            columns = truths_of(members, NIH_FINDINGS), probabilities_of(members, NIH_FINDINGS)
            positives = int(columns[0].sum(0).min())
            table = "NIH by sex, age and view position"
            yield estimate(table, f"{name}, {group}", "mean AUROC", auroc, *columns, positives=positives)


def tag_figures(readings: Sequence[Reading], train: Sequence[Record]) -> Iterator[Figure]:
    """The thesis's protocol, by case. A present finding stands for the tag closest to it in `train`."""
    for kind, tags_of in _TAG_KINDS.items():
        closest = closest_tags(train, tags_of)
        ours, nothing = [], []
        for reading in readings:
            sure = {closest[each.name] for each in reading.analysis.findings if each.status == "present"}
            ours.append(set_f1(tags_of(reading.record), sure))
            nothing.append(set_f1(tags_of(reading.record), set()))
        yield share("Beside doing nothing", f"F1, {kind}", "MedAssist", ours)
        yield share("Beside doing nothing", f"F1, {kind}", "baseline", nothing)


def closest_tags(train: Sequence[Record], tags_of: Callable[[Record], set[str]]) -> dict[str, str]:
    """For each finding, the tag whose studies overlap most with its own."""
    counts = Counter(tag for record in train for tag in tags_of(record))
    closest = {}
    for name in FINDINGS:
        having = [record for record in train if name in record.findings]
        both = Counter(tag for record in having for tag in sorted(tags_of(record)))
        overlaps = {tag: count / (counts[tag] + len(having)) for tag, count in both.items()}
        closest[name] = max(overlaps, key=overlaps.__getitem__, default=name)
    return closest


def set_f1(true: set[str], predicted: set[str]) -> float:
    return 2 * len(true & predicted) / (len(true) + len(predicted)) if true or predicted else 1.0


def _each_finding(table: str, readings: Sequence[Reading], names: Sequence[str]) -> Iterator[Figure]:
    calls = membership((reading.called for reading in readings), names)
    columns = truths_of(readings, names).T, probabilities_of(readings, names).T, calls.T
    unassessed = {each.name for each in readings[0].analysis.findings if each.status == "not assessed"}
    for name, truths, scores, called in zip(names, *columns, strict=True):
        row, positives = f"{name} (not assessed)" if name in unassessed else name, int(truths.sum())
        yield estimate(table, row, "AUROC", auroc, truths, scores, positives=positives)
        if name not in unassessed:
            yield estimate(table, row, "sensitivity", recall, truths, called, positives=positives)
            yield estimate(table, row, "precision", precision, truths, called, positives=positives)


def _groups_of(record: Record) -> tuple[str, ...]:
    age = int(record.facts["age"])
    band = "age 0 to 39" if age < 40 else "age 40 to 59" if age < 60 else "age 60 and over"
    return band, f"sex {record.facts['sex']}", f"view {record.facts['view position']}"
