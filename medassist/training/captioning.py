"""Trains the captioner on the frozen encoder's feature maps."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from medassist.analysis import Section
from medassist.datasets.record import Record
from medassist.models.captioner import BOUNDARY, Captioner
from medassist.training.loop import Schedule, fit
from medassist.training.sentences import Example, examples_of, hedged

_BATCH = 96
_LEAST_PER_PLAN = 24
_IGNORED = -100


def train_captioner(
    records: Sequence[Record],
    features: Mapping[str, Tensor],
    schedule: Schedule,
    state_file: Path,
    start: Captioner | None = None,
) -> Captioner:
    """`features` holds each study's main view, as (cells, FEATURES). `start` keeps its vocabulary."""
    examples = [example for record in records for example in examples_of(record)]
    examples = (
        [each for each in examples if set(each.words) <= set(start.words)] if start else _balanced(examples)
    )
    if start and not examples:
        return start
    first = next(iter(features.values()))
    words = sorted({word for example in examples for word in example.words})
    cues = sorted({cue for example in examples for cue in example.slot.cues})
    torch.manual_seed(0)
    captioner = (start or Captioner(words, cues, len(first))).to(first.device).requires_grad_()
    plans = captioner.cue_numbers([example.slot.cues for example in examples]).to(first.device)
    numbered = [[*map(captioner.words.index, example.words), BOUNDARY] for example in examples]
    wanted = pad_sequence([torch.tensor(row) for row in numbered], True, _IGNORED).to(first.device)
    given = wanted.roll(1, dims=1).clamp(min=BOUNDARY)

    def loss_of(rows: list[int]) -> Tensor:
        # Widened one by one: under bfloat16's autocast, torch refuses to stack float16.
        seen = torch.stack([features[examples[row].study].float() for row in rows])
        length = max(len(numbered[row]) for row in rows)
        return cross_entropy(captioner(seen, plans[rows], given[rows, :length]), wanted[rows, :length])

    def batches_of(epoch: int) -> list[list[int]]:
        return [rows.tolist() for rows in torch.randperm(len(examples)).split(_BATCH)]

    # It is too small to gain from several processes, each of which would draw its own dropout.
    fit(captioner, batches_of, loss_of, schedule, state_file, divided=False)
    return captioner.cpu()


def _balanced(examples: list[Example]) -> list[Example]:
    """A plan can ask for any finding, hedged or not, in either section, however seldom reports have it so."""
    for vary in (_in_other_section, hedged):
        counts = Counter(example.slot for example in examples)
        varied = [vary(example) for example in examples if example.slot.polarity == "present"]
        for example in varied:
            if counts[example.slot] < _LEAST_PER_PLAN / 2:
                counts[example.slot] += 1
                examples.append(example)
    counts = Counter(example.slot for example in examples)
    return [example for example in examples for _ in range(math.ceil(_LEAST_PER_PLAN / counts[example.slot]))]


def _in_other_section(example: Example) -> Example:
    section: Section = "findings" if example.slot.section == "impression" else "impression"
    return replace(example, slot=replace(example.slot, section=section))
