"""The papers' caption decoders."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

# Word 0 both starts and ends a caption.
BOUNDARY, PADDING = 0, -1
MOST_WORDS = 50
_LSTM_WIDTH = 512
_GRU_WIDTH = 256


def recur(layer: nn.RNNBase, inputs: Tensor, state: Any = None) -> tuple[Tensor, Any]:
    """In float32: under autocast, cuDNN may choose float16, whose gradients underflow."""
    with torch.autocast(inputs.device.type, enabled=False):
        return layer(inputs.float(), state)


class Decoder(nn.Module):
    word_vectors: nn.Embedding
    output: nn.Module

    def read(self, features: Tensor) -> Tensor:
        """What every step needs of the image."""
        raise NotImplementedError

    def run(self, image: Tensor, given: Tensor, state: Any) -> tuple[Tensor, Any]:
        """What `output` reads after each of the `given` words, and the state after the last."""
        raise NotImplementedError

    def loss(self, features: Tensor, wanted: Tensor) -> Tensor:
        """Teacher forcing. `wanted` is (captions, words), each ending in `BOUNDARY` before its padding."""
        wanted = wanted[:, : int((wanted != PADDING).sum(1).max())]
        states, _ = self.run(self.read(features), wanted.roll(1, 1).clamp(min=BOUNDARY), None)
        real = wanted != PADDING
        # Over a fixed length, so that each caption counts alike however a batch is divided.
        return cross_entropy(self.output(states[real]).float(), wanted[real], reduction="sum") / (
            len(wanted) * MOST_WORDS
        )

    @torch.no_grad()
    def write(
        self, features: Tensor, sampler: torch.Generator | None = None, min_length: int = 0
    ) -> list[list[int]]:
        """Greedily, unless given a `sampler`."""
        image, state = self.read(features), None
        word = torch.full((len(features), 1), BOUNDARY, device=features.device)
        written: list[Tensor] = []
        ended = torch.zeros_like(word, dtype=torch.bool)
        while len(written) < MOST_WORDS and not ended.all():
            states, state = self.run(image, word, state)
            logits = self.output(states[:, 0])
            if len(written) < min_length:
                logits[:, BOUNDARY] = -torch.inf
            word = logits.softmax(1).multinomial(1, generator=sampler) if sampler else logits.argmax(1, True)
            ended |= word == BOUNDARY
            written.append(word.masked_fill(ended, BOUNDARY))
        return [[number for number in row if number != BOUNDARY] for row in torch.cat(written, 1).tolist()]


class Lstm(Decoder):
    """Reads the image's embedding with every word. With a `width` of 0 it is blind."""

    def __init__(self, words: int, word_width: int, width: int, narrowed_to: int | None) -> None:
        super().__init__()
        narrowed_to = narrowed_to if width else None
        self.narrow = nn.Linear(width, narrowed_to) if narrowed_to else nn.Identity()
        self.word_vectors = nn.Embedding(words, word_width)
        self.lstm = nn.LSTM(word_width + (narrowed_to or width), _LSTM_WIDTH, batch_first=True)
        self.output = nn.Linear(_LSTM_WIDTH, words)

    def read(self, features: Tensor) -> Tensor:
        return self.narrow(features)[:, None]

    def run(self, image: Tensor, given: Tensor, state: Any) -> tuple[Tensor, Any]:
        words = self.word_vectors(given)
        if state is None and image.is_cpu and len(image) < image.shape[2]:
            return self._run_projected(image[:, 0].float(), words.float())
        return recur(self.lstm, torch.cat([words, image.expand(-1, given.shape[1], -1)], 2), state)

    @torch.autocast("cpu", enabled=False)
    def _run_projected(self, image: Tensor, words: Tensor) -> tuple[Tensor, Any]:
        """The same sums in half the time: the image's term is computed once, and a one-hot input picks it."""
        for_input, *others = self.lstm.parameters()
        for_words, for_image = for_input.split([words.shape[2], image.shape[1]], 1)
        weights = [torch.cat([for_words, for_image @ image.T], 1), *others]
        inputs = torch.cat([words, torch.eye(len(image))[:, None].expand(-1, words.shape[1], -1)], 2)
        start = [words.new_zeros(1, len(words), _LSTM_WIDTH)] * 2
        states, *last = torch.lstm(inputs, start, weights, True, 1, 0.0, self.training, False, True)
        return states, tuple(last)


class AttentionGru(Decoder):
    """Additive attention over the feature map's cells, whose context joins each word."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.cells = nn.Sequential(nn.Linear(width, _GRU_WIDTH), nn.ReLU())
        self.key, self.query = nn.Linear(_GRU_WIDTH, _GRU_WIDTH), nn.Linear(_GRU_WIDTH, _GRU_WIDTH)
        self.score = nn.Linear(_GRU_WIDTH, 1, bias=False)
        self.word_vectors = nn.Embedding(words, _GRU_WIDTH)
        self.gru = nn.GRUCell(2 * _GRU_WIDTH, _GRU_WIDTH)
        self.output = nn.Sequential(
            nn.Linear(_GRU_WIDTH, _GRU_WIDTH), nn.ReLU(), nn.Dropout(0.3), nn.Linear(_GRU_WIDTH, words)
        )

    def read(self, features: Tensor) -> Tensor:
        cells = self.cells(features)
        return torch.stack([cells, self.key(cells)])

    def run(self, image: Tensor, given: Tensor, state: Any) -> tuple[Tensor, Any]:
        cells, keys = image
        state, states = cells.new_zeros(len(cells), _GRU_WIDTH) if state is None else state, []
        for word in self.word_vectors(given).unbind(1):
            attention = self.score((keys + self.query(state)[:, None]).tanh()).softmax(1)
            state = self.gru(torch.cat([(attention * cells).sum(1), word], 1), state)
            states.append(state)
        return torch.stack(states, 1), state
