"""The sentence decoder: a GRU that is told its plan and attends over the encoder's feature map."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from medassist.models.encoder import FEATURES

WIDTH = 96
# Word 0 both starts and ends a sentence. Cue 0 is padding.
BOUNDARY = 0
_LONGEST = 16


@dataclass(frozen=True)
class Candidate:
    words: tuple[str, ...]
    log_probability: float


class Captioner(nn.Module):
    def __init__(self, words: Sequence[str], cues: Sequence[str], cells: int) -> None:
        super().__init__()
        self.words, self.cues = ("", *words), ("", *cues)
        self.look = nn.Sequential(
            nn.LayerNorm(FEATURES), nn.Dropout(0.3), nn.Linear(FEATURES, WIDTH), nn.Tanh()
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
        """From (..., cells, FEATURES) to what the decoder attends over."""
        return self.look(features) + self.places

    def cue_numbers(self, plans: Sequence[Sequence[str]]) -> Tensor:
        """A cue that training never met counts as padding."""
        rows = [[self.cues.index(cue) if cue in self.cues else 0 for cue in plan] for plan in plans]
        longest = max(map(len, rows))
        return torch.tensor([row + [0] * (longest - len(row)) for row in rows])

    def step(self, word: Tensor, state: Tensor, plan: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        state = self.cell(torch.cat([self.word_vectors(word), plan], dim=1), state)
        attention = (self.query(state)[:, None] @ memory.mT * WIDTH**-0.5).softmax(-1)
        return self.choose(torch.cat([state, (attention @ memory)[:, 0], plan], dim=1)), state

    def forward(self, features: Tensor, cues: Tensor, given: Tensor) -> Tensor:
        """Teacher forcing: the logits of the word after each of `given`."""
        memory, plan = self.remember(features), self.cue_vectors(cues)
        state, outputs = plan.tanh(), []
        for word in given.T:
            logits, state = self.step(word, state, plan, memory)
            outputs.append(logits)
        return torch.stack(outputs, dim=2)

    @torch.inference_mode()
    def candidates(
        self, memory: Tensor, plans: Sequence[Sequence[str]], beams: int = 6
    ) -> list[list[Candidate]]:
        """A beam search for all of a draft's sentences at once."""
        count, vocabulary = len(plans), len(self.words)
        plan = self.cue_vectors(self.cue_numbers(plans)).repeat_interleave(beams, dim=0)
        state, word = plan.tanh(), torch.full((count * beams,), BOUNDARY)
        scores = torch.full((count, beams), -torch.inf)
        scores[:, 0] = 0
        written = torch.zeros(count * beams, 0, dtype=torch.long)
        first_row = torch.arange(count)[:, None] * beams
        ended = torch.zeros(count * beams, 1, dtype=torch.bool)
        stay_ended = torch.full((vocabulary,), -torch.inf)
        stay_ended[BOUNDARY] = 0
        while written.shape[1] < _LONGEST and not ended.all():
            logits, state = self.step(word, state, plan, memory)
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
