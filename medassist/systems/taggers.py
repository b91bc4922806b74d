"""The papers' ways from an image's features to its tags."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from medassist.systems.decoders import recur

_MOST_NEIGHBOURS = 200
_HIDDEN = 256
_DROPOUT = 0.3


class Tagger(nn.Module):
    """Its forward pass gives the evidence, from which `decide` can try many settings cheaply."""

    settings: Sequence[float] = (0,)
    """Those to choose from on `val`."""

    def decide(self, evidence: Tensor, setting: float) -> tuple[Tensor, Tensor]:
        """Every tag's score, and whether it is assigned."""
        scores = evidence.sigmoid()
        return scores, scores > setting

    def loss(self, evidence: Tensor, targets: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(evidence.float(), targets)


class Nothing(Tagger):
    def __init__(self, tags: int) -> None:
        super().__init__()
        self.tags = tags

    def forward(self, features: Tensor) -> Tensor:
        return features.new_full((len(features), self.tags), -torch.inf)


class Memory(nn.Module):
    """The training images' features, searched by cosine."""

    vectors: Tensor

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(rows, width))

    def keep(self, features: Tensor) -> None:
        self.vectors.copy_(normalize(features.float()))

    def forward(self, features: Tensor, most: int = 1) -> Tensor:
        return (features @ self.vectors.T).topk(min(most, len(self.vectors))).indices


class Neighbours(Tagger):
    """The r most frequent tags of k neighbours, r their mean count, and none if most are normal."""

    def __init__(self, tags: int, width: int, remembered: Sequence[Sequence[int]], tuned: bool) -> None:
        super().__init__()
        self.tags, self.memory = tags, Memory(len(remembered), width)
        self.settings = range(1, min(_MOST_NEIGHBOURS if tuned else 1, len(remembered)) + 1)
        # Rows are padded with a number past the last tag.
        longest = max(map(len, remembered)) + 1
        self._rows = torch.tensor([[*own, *[tags] * (longest - len(own))] for own in remembered])

    def forward(self, features: Tensor) -> Tensor:
        return self.memory(features, len(self.settings))

    def decide(self, evidence: Tensor, setting: float) -> tuple[Tensor, Tensor]:
        theirs = self._rows[evidence[:, : int(setting)]]
        counts = (theirs < self.tags).sum(2).float()
        votes = torch.zeros(len(theirs), self.tags + 1)
        votes = votes.scatter_(1, theirs.flatten(1), 1.0, reduce="add")[:, :-1]
        wanted = (counts.mean(1) + 0.5).floor() * ((counts == 0).sum(1) <= setting / 2)
        return votes / setting, _highest(votes, wanted)


class Sigmoid(Tagger):
    settings = tuple(step / 100 for step in range(1, 100))

    def __init__(self, tags: int, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, tags)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(features)


class Softmax(Sigmoid):
    """Always assigns the mean number of tags of a training image."""

    def __init__(self, tags: int, width: int, mean_count: float) -> None:
        super().__init__(tags, width)
        self.settings = (max(1, round(mean_count)),)

    def decide(self, evidence: Tensor, setting: float) -> tuple[Tensor, Tensor]:
        return evidence.softmax(1), _highest(evidence, torch.full((len(evidence),), setting))

    def loss(self, evidence: Tensor, targets: Tensor) -> Tensor:
        return -(normalize(targets, p=1) * evidence.float().log_softmax(1)).sum(1).mean()


class Flat(Tagger):
    """A hidden layer over the flattened feature map: after a GRU over its cells, or with batch norm."""

    settings = (0.2,)

    def __init__(self, tags: int, cells: int, width: int, recurrent: bool) -> None:
        super().__init__()
        self.gru = nn.GRU(width, _HIDDEN, batch_first=True) if recurrent else None
        self.hidden = nn.Sequential(
            nn.Flatten(),
            nn.Linear(cells * (_HIDDEN if recurrent else width), _HIDDEN),
            nn.Identity() if recurrent else nn.BatchNorm1d(_HIDDEN),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
        )
        self.output = nn.Linear(_HIDDEN, tags)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.hidden(recur(self.gru, features)[0] if self.gru else features))


def _highest(scores: Tensor, counts: Tensor) -> Tensor:
    """Marks each row's `counts` highest scores."""
    best = scores.topk(min(int(counts.max()), scores.shape[1])).indices
    return torch.zeros_like(scores, dtype=torch.bool).scatter_(
        1, best, torch.arange(best.shape[1]) < counts[:, None]
    )
