"""The sentence decoder: a GRU that is told its plan and attends over the encoder's feature map."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from medassist.findings.vocabulary import VOCABULARY
from medassist.models.densenet import FEATURES

WIDTH = 96
# Word 0 both starts and ends a sentence. Cue 0 is padding.
BOUNDARY = 0
# Told this cue and a finding, it says where that is and how large, a word for each kind.
PLACE, PLACE_KINDS = "place", ("side", "zone", "severity")
_LONGEST = 16


@dataclass(frozen=True)
class Candidate:
    words: tuple[str, ...]
    log_probability: float


class Captioner(nn.Module):
    def __init__(
        self, words: Sequence[str], cues: Sequence[str], cells: int, channels: int = FEATURES
    ) -> None:
        super().__init__()
        self.words, self.cues = ("", *words), ("", *cues)
        self.look = nn.Sequential(
            nn.LayerNorm(channels), nn.Dropout(0.3), nn.Linear(channels, WIDTH), nn.Tanh()
        )
        self.places = nn.Parameter(torch.randn(cells, WIDTH) * 0.1)
        self.cue_vectors = nn.EmbeddingBag(len(self.cues), WIDTH, mode="sum", padding_idx=0)
        self.word_vectors = nn.Embedding(len(self.words), WIDTH)
        self.cell = nn.GRUCell(2 * WIDTH, WIDTH)
        self.query = nn.Linear(WIDTH, WIDTH, bias=False)
        self.choose = nn.Sequential(
            nn.Linear(3 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Dropout(0.1), nn.Linear(2 * WIDTH, len(self.words))
        )

    def remember(self, features: Tensor) -> Tensor:
        """From (..., cells, channels) to what the decoder attends over."""
        return self.look(features) + self.places

    def cue_numbers(self, plans: Sequence[Sequence[str]]) -> Tensor:
        """A cue that training never met counts as padding."""
        rows = [[self.cues.index(cue) if cue in self.cues else 0 for cue in plan] for plan in plans]
        longest = max(map(len, rows))
        return torch.tensor([row + [0] * (longest - len(row)) for row in rows])

    def focus_on(self, maps: Tensor) -> Tensor:
        """From (plans, rows, columns) of findings' logits to what draws the attention to their regions."""
        shares = maps.flatten(1).softmax(1).view_as(maps)
        return (adaptive_avg_pool2d(shares, isqrt(len(self.places))).flatten(1) + 1e-6).log()

    def step(
        self, word: Tensor, state: Tensor, plan: Tensor, memory: Tensor, focus: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        state = self.cell(torch.cat([self.word_vectors(word), plan], dim=1), state)
        scores = self.query(state)[:, None] @ memory.mT * WIDTH**-0.5
        attention = (scores if focus is None else scores + focus[:, None]).softmax(-1)
        return self.choose(torch.cat([state, (attention @ memory)[:, 0], plan], dim=1)), state

    def forward(self, features: Tensor, cues: Tensor, given: Tensor, focus: Tensor | None = None) -> Tensor:
        """Teacher forcing: the logits of the word after each of `given`."""
        return self._following(self.remember(features), cues, given, focus)

    def _following(self, memory: Tensor, cues: Tensor, given: Tensor, focus: Tensor | None) -> Tensor:
        plan = self.cue_vectors(cues)
        state, outputs = plan.tanh(), []
        for word in given.T:
            logits, state = self.step(word, state, plan, memory, focus)
            outputs.append(logits)
        return torch.stack(outputs, dim=2)

    @torch.inference_mode()
    def describe(
        self, memory: Tensor, findings: Sequence[str], focus: Tensor
    ) -> list[dict[str, tuple[str, float]]]:
        """For each finding's region, the likeliest word of each of `PLACE_KINDS`, with its probability."""
        cues = self.cue_numbers([(PLACE, finding) for finding in findings])
        given = torch.full((len(findings), len(PLACE_KINDS)), BOUNDARY)
        descriptions = []
        for finding, logits in zip(findings, self._following(memory, cues, given, focus), strict=True):
            description = {}
            for step, kind in enumerate(PLACE_KINDS):
                values = VOCABULARY[finding].qualifiers[kind]
                if options := [word for word in values if word in self.words and word != "bilateral"]:
                    chance, best = logits[list(map(self.words.index, options)), step].softmax(0).max(0)
                    description[kind] = options[best], float(chance)
            descriptions.append(description)
        return descriptions

    @torch.inference_mode()
    def candidates(
        self, memory: Tensor, plans: Sequence[Sequence[str]], beams: int = 6, focus: Tensor | None = None
    ) -> list[list[Candidate]]:
        """A beam search for all of a draft's sentences at once."""
        count, vocabulary = len(plans), len(self.words)
        plan = self.cue_vectors(self.cue_numbers(plans)).repeat_interleave(beams, dim=0)
        focus = None if focus is None else focus.repeat_interleave(beams, dim=0)
        state, word = plan.tanh(), torch.full((count * beams,), BOUNDARY)
        scores = torch.full((count, beams), -torch.inf)
        scores[:, 0] = 0
        written = torch.zeros(count * beams, 0, dtype=torch.long)
        first_row = torch.arange(count)[:, None] * beams
        ended = torch.zeros(count * beams, 1, dtype=torch.bool)
        stay_ended = torch.full((vocabulary,), -torch.inf)
        stay_ended[BOUNDARY] = 0
        while written.shape[1] < _LONGEST and not ended.all():
            logits, state = self.step(word, state, plan, memory, focus)
            extended = scores.view(-1, 1) + torch.where(ended, stay_ended, logits.log_softmax(1))
            scores, best = extended.view(count, -1).topk(beams)
            rows, word = (first_row + best // vocabulary).flatten(), (best % vocabulary).flatten()
            state, written = state[rows], torch.cat([written[rows], word[:, None]], dim=1)
            ended = (word == BOUNDARY)[:, None]
        return [
            [
                Candidate(tuple(self.words[number] for number in numbers if number != BOUNDARY), score)
                for numbers, score in zip(sentences, own_scores, strict=True)
                if numbers[-1] == BOUNDARY
            ]
            for sentences, own_scores in zip(
                written.view(count, beams, -1).tolist(), scores.tolist(), strict=True
            )
        ]
