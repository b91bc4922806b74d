"""A system's heads, put together from its description."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from medassist.systems.backbones import BackboneSettings
from medassist.systems.catalog import System, system_named
from medassist.systems.decoders import AttentionGru, Decoder, Lstm
from medassist.systems.taggers import Flat, Memory, Neighbours, Nothing, Sigmoid, Softmax, Tagger

DELIMITER = "."
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Description:
    """All of a trained system that is not a tensor."""

    system: str
    collection: str
    backbone: BackboneSettings | None
    shape: tuple[int, ...]
    """Of one image's features."""
    tags: tuple[str, ...] = ()
    mean_tags: float = 0
    words: tuple[str, ...] = ()
    word_width: int = 200
    narrowed_to: int | None = None
    remembered_tags: tuple[tuple[int, ...], ...] = ()
    remembered_captions: tuple[str, ...] = ()
    settings: dict[str, float] = field(default_factory=dict)
    """The tagger's threshold or k, for scoring by `image` and by `case`."""


class Network(nn.Module):
    def __init__(self, about: Description) -> None:
        super().__init__()
        self.about, system = about, system_named(about.system)
        # The decoder draws its weights first, so that it starts alike with and without a tagger.
        self.decoder, self.tagger = _decoder(system, about), _tagger(system, about)
        nearest = system.captioner == "nearest"
        self.memory = Memory(len(about.remembered_captions), about.shape[-1]) if nearest else None

    @torch.no_grad()
    def evidence(self, features: Tensor) -> Tensor:
        assert self.tagger
        return torch.cat([self.tagger(rows.float()) for rows in features.split(_ROWS_AT_ONCE)])

    def captions(self, features: Tensor, sampled: bool = False, min_length: int = 0) -> list[str]:
        sampler = torch.Generator().manual_seed(0) if sampled else None
        return [
            text
            for rows in features.split(_ROWS_AT_ONCE)
            for text in self._captions(rows.float(), sampler, min_length)
        ]

    def _captions(self, features: Tensor, sampler: torch.Generator | None, min_length: int) -> list[str]:
        if self.decoder:
            written = self.decoder.write(features, sampler, min_length)
            texts = (" ".join(self.about.words[number] for number in row) for row in written)
            return [text.replace(f" {DELIMITER}", DELIMITER) for text in texts]
        rows = self.memory(features)[:, 0].tolist() if self.memory else [0] * len(features)
        return [self.about.remembered_captions[row] for row in rows]


def _tagger(system: System, about: Description) -> Tagger | None:
    tags, width = len(about.tags), about.shape[-1]
    match system.tagger:
        case "nothing":
            return Nothing(tags)
        case "nearest" | "neighbours":
            return Neighbours(tags, width, about.remembered_tags, tuned=system.tagger == "neighbours")
        case "sigmoid":
            return Sigmoid(tags, width)
        case "softmax":
            return Softmax(tags, width, about.mean_tags)
        case "gru" | "flat":
            return Flat(tags, about.shape[0], width, recurrent=system.tagger == "gru")
    return None


def _decoder(system: System, about: Description) -> Decoder | None:
    match system.captioner:
        case "lstm":
            return Lstm(len(about.words), about.word_width, about.shape[-1], about.narrowed_to)
        case "attention":
            return AttentionGru(len(about.words), about.shape[-1])
    return None
