"""Trains, scores and installs systems, picking up where an earlier run stopped."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch

from medassist import process_group
from medassist.assistant import Assistant
from medassist.datasets.sources import NAMED, name_of, read_source, remarks
from medassist.errors import MedAssistError
from medassist.papers.effort import Effort
from medassist.papers.ours import score_ours
from medassist.papers.results import Result, read_results, write_results
from medassist.papers.scoring import score
from medassist.papers.workshop import Workshop
from medassist.reports.text import one_line
from medassist.systems.catalog import System
from medassist.systems.installed import Installed
from medassist.systems.trained import save_system

THESIS_DATA, ROMIBED_DATA = "openi", "roco-chest"


def run_systems(
    systems: Sequence[System],
    effort: Effort,
    home: Path,
    data: Path,
    device: torch.device,
    source: str | None = None,
    images: Path | None = None,
    out: Path | None = None,
) -> list[Result]:
    """On `source`, else each on its paper's collection. `out` takes a lone system, in place of the home."""
    plan = defaultdict(list)
    for system in systems:
        for collection in [source] if source else _collections_of(system):
            plan[collection].append(system)
    if not source and len(plan) > 1 and not (data / ROMIBED_DATA).is_dir():
        _say(f"{data / ROMIBED_DATA} is missing, so RomiBed's systems are left out.")
        del plan[ROMIBED_DATA]
    workshops = {collection: _workshop(collection, effort, home, data, device, images) for collection in plan}
    results = []
    for collection, workshop in workshops.items():
        for system in plan[collection]:
            if lacking := workshop.lacks(system):
                if len(systems) == 1:
                    raise MedAssistError(f"{system.name} needs {lacking}, which {workshop.name} lacks.")
                _say(f"{system.name} is left out: {workshop.name} lacks {lacking}.")
            elif system.name == "medassist":
                results += _ours(workshop, data) if process_group.is_main() else []
            else:
                own = collection == _collections_of(system)[0]
                folder = out or Installed(home).folder / (
                    system.name if own else f"{system.name}-{workshop.name}"
                )
                results += _averaged(_trained_and_scored(system, workshop, folder if own or source else None))
    return results


def _collections_of(system: System) -> list[str]:
    if system.romibed:
        return [ROMIBED_DATA]
    return [THESIS_DATA] if system.source.startswith("thesis") else [THESIS_DATA, ROMIBED_DATA]


def _workshop(
    collection: str, effort: Effort, home: Path, data: Path, device: torch.device, images: Path | None
) -> Workshop:
    records = read_source(collection, data, images)
    for remark in remarks(records, listed=collection not in NAMED):
        _say(remark)
    return Workshop(name_of(collection), records, effort, home / "training" / "papers", device)


def _trained_and_scored(system: System, workshop: Workshop, folder: Path | None) -> Iterator[Result]:
    for number, variant in enumerate(workshop.variants(system)):
        table, installs = workshop.folder(variant) / "results.csv", folder is not None and number == 0
        scored = process_group.broadcast(table.exists())
        trained = workshop.train(variant) if installs or not scored else None
        if not process_group.is_main():
            continue
        if trained and not scored:
            write_results(list(score(trained, variant, workshop)), table)
        if trained and folder and installs:
            save_system(trained, folder)
            _say(f"{system.name} is in {folder}")
        yield from read_results(table)


def _ours(workshop: Workshop, data: Path) -> list[Result]:
    # A home of its own leaves the user's library alone.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        return list(score_ours(Assistant(home, data, workshop.device), workshop))


def _averaged(results: Iterator[Result]) -> list[Result]:
    """The thesis reports the mean of three runs of a fine-tuned tagger."""
    runs = defaultdict(list)
    for result in results:
        runs[result.variant, result.metric, result.split].append(result)
    return [replace(own[0], value=fmean(result.value for result in own)) for own in runs.values()]


def _say(text: str) -> None:
    if process_group.is_main():
        print(one_line(text), file=sys.stderr)
