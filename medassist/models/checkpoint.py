"""A trained model as a folder that describes itself. Nothing in it is a pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from medassist.analysis import Reliability
from medassist.errors import MedAssistError
from medassist.findings.vocabulary import FINDINGS, QUALIFIER_LABELS
from medassist.storage import write_atomically

FORMAT_VERSION = 1
LABELS = (*FINDINGS, *QUALIFIER_LABELS)
_SETTINGS, _WEIGHTS, _LIBRARY = "model.json", "model.safetensors", "library.safetensors"


@dataclass(frozen=True)
class Calibration:
    """How one finding's logits become a call. All of it is chosen on `val`."""

    lateral_weight: float
    slope: float
    intercept: float
    threshold: float
    assessed: bool
    reliability: Reliability | None
    qualifiers: dict[str, tuple[int, int]]
    """The kinds that the model may state, with how often it was right and how often it stated one."""
    usual_place: tuple[float, float, float, float]


@dataclass(frozen=True)
class Settings:
    size: int
    labels: tuple[str, ...]
    calibrations: dict[str, Calibration]
    least_chest_logit: float
    most_strangeness: float
    words: tuple[str, ...]
    cues: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    settings: Settings
    weights: Mapping[str, Tensor]
    embeddings: Mapping[str, Tensor]
    """Of the training studies of Open-i, by id."""
    version: str = "unsaved"

    def part(self, prefix: str) -> dict[str, Tensor]:
        start = f"{prefix}."
        return {
            name.removeprefix(start): value for name, value in self.weights.items() if name.startswith(start)
        }


def save_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    weights = save({name: _halved(value) for name, value in checkpoint.weights.items()})
    described = {"format": FORMAT_VERSION, "settings": asdict(checkpoint.settings)}
    version = sha256(weights + json.dumps(described).encode()).hexdigest()[:12]
    ids = torch.tensor(list("\n".join(checkpoint.embeddings).encode()), dtype=torch.uint8)
    vectors = list(checkpoint.embeddings.values())
    library = {"ids": ids, "embeddings": _halved(torch.stack(vectors) if vectors else torch.zeros(0))}
    write_atomically(folder / _WEIGHTS, weights)
    write_atomically(folder / _LIBRARY, save(library))
    write_atomically(
        folder / _SETTINGS, json.dumps({"version": version} | described, indent=1).encode() + b"\n"
    )


def load_checkpoint(folder: Path) -> Checkpoint:
    if not (folder / _SETTINGS).is_file():
        raise MedAssistError(
            f"{folder} is not a checkpoint: that is a folder with {_SETTINGS} and {_WEIGHTS}."
        )
    try:
        described = json.loads((folder / _SETTINGS).read_bytes())
        if described["format"] > FORMAT_VERSION:
            raise MedAssistError(f"The checkpoint in {folder} is from a newer MedAssist. Upgrade to use it.")
        settings = TypeAdapter(Settings).validate_python(described["settings"])
        weights, library = (load((folder / name).read_bytes()) for name in (_WEIGHTS, _LIBRARY))
        ids = library["ids"].numpy().tobytes().decode().splitlines()
        embeddings = dict(zip(ids, library["embeddings"].float(), strict=True))
        checkpoint = Checkpoint(settings, weights, embeddings, described["version"])
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise MedAssistError(f"The checkpoint in {folder} is damaged or incomplete: {error}") from error
    if settings.labels != LABELS:
        raise MedAssistError(f"The checkpoint in {folder} was trained for another vocabulary.")
    return checkpoint


def _halved(tensor: Tensor) -> Tensor:
    return (tensor.half() if tensor.is_floating_point() else tensor).detach().cpu().contiguous()
