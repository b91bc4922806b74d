"""Trains a system's heads, and perhaps its backbone, with the shared loop."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from medassist.datasets.record import Record
from medassist.papers.targets import TagTargets, WordTargets
from medassist.systems.decoders import PADDING
from medassist.systems.network import Network
from medassist.training.loop import Schedule, fit

_BATCH = 32
# Batches are cut from runs of this many captions sorted by length, so that little of the work is padding.
_SORTED_RUN = 8 * _BATCH


@dataclass(frozen=True, eq=False)
class Inputs:
    records: list[Record]
    """The study of each row."""
    features_of: Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Lesson:
    train: Inputs
    val: Inputs
    tags: TagTargets | None
    words: WordTargets | None
    schedule: Schedule
    one_row_a_study: bool
    """An epoch draws one of each study's images or forms."""
    seed: int = 0


def fit_network(network: Network, backbone: nn.Module | None, lesson: Lesson, state_file: Path) -> None:
    """`backbone` is given when it is trained too."""
    captions = {part: lesson.words.of(part.records) for part in (lesson.train, lesson.val) if lesson.words}
    studies = defaultdict(list)
    for row, record in enumerate(lesson.train.records):
        studies[record.id].append(row)

    def loss_on(part: Inputs, rows: Tensor) -> Tensor:
        features = part.features_of(rows)
        loss = features.new_zeros((), dtype=torch.float32)
        if network.tagger and lesson.tags:
            targets = lesson.tags.of([part.records[row] for row in rows.tolist()]).to(features.device)
            loss = loss + network.tagger.loss(network.tagger(features), targets)
        if network.decoder:
            loss = loss + network.decoder.loss(features, captions[part][rows].to(features.device))
        return loss

    def batches_of(epoch: int) -> list[Tensor]:
        torch.manual_seed(epoch + 10_000 * lesson.seed)
        rows = torch.arange(len(lesson.train.records))
        if lesson.one_row_a_study:
            draws = torch.rand(len(studies)).tolist()
            rows = torch.tensor(
                [own[int(draw * len(own))] for own, draw in zip(studies.values(), draws, strict=True)]
            )
        rows = rows[torch.randperm(len(rows))]
        if captions:
            lengths = (captions[lesson.train] != PADDING).sum(1)
            rows = torch.cat([run[lengths[run].argsort(stable=True)] for run in rows.split(_SORTED_RUN)])
        batches = rows.tensor_split(max(1, round(len(rows) / _BATCH)))
        return [batches[number] for number in torch.randperm(len(batches))]

    @torch.no_grad()
    def validate() -> float:
        batches = torch.arange(len(lesson.val.records)).split(_BATCH)
        return sum(float(loss_on(lesson.val, rows)) * len(rows) for rows in batches) / len(lesson.val.records)

    model = nn.ModuleDict({"network": network} | ({"backbone": backbone} if backbone else {}))
    fit(
        model,
        batches_of,
        lambda rows: loss_on(lesson.train, rows),
        lesson.schedule,
        state_file,
        validate=validate,
    )
