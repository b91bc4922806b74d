"""The image encoders of the papers' systems: any convolutional model of timm, or a MedAssist DenseNet."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import torch
from torch import Tensor, nn

from medassist.errors import MedAssistError
from medassist.imaging.case import Pixels
from medassist.locations import CHECKPOINTS
from medassist.models.checkpoint import load_checkpoint
from medassist.models.densenet import DenseNet
from medassist.models.preprocess import ModelInput, prepare
from medassist.systems.catalog import SHIPPED

_OURS = "medassist"
_RANDOM = "random:"
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Unavailable(MedAssistError):
    """The weights are neither cached nor to be had from the hub."""


@dataclass(frozen=True)
class BackboneSettings:
    name: str
    """Where its weights came from."""
    architecture: str
    size: int
    grid: bool
    """It gives the last feature map's cells, not one vector."""
    mean: tuple[float, ...] = _IMAGENET_MEAN
    spread: tuple[float, ...] = _IMAGENET_SPREAD


class Backbone(nn.Module):
    def __init__(self, settings: BackboneSettings, model: nn.Module | None = None) -> None:
        super().__init__()
        self.settings, ours = settings, settings.architecture == _OURS
        self.model: Any = model or (_our_network() if ours else _timm(settings.architecture))
        self.preparation = prepare if ours else rescale
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, grey: Tensor) -> Tensor:
        """From (views, 1, size, size), between 0 and 1, to (views, width) or (views, cells, width)."""
        if self.settings.architecture == _OURS:
            maps = self.model.features(grey.contiguous(memory_format=torch.channels_last)).fourth
            return maps.flatten(2).mT if self.settings.grid else maps.mean((2, 3))
        return self._pooled(self.model.forward_features(self._normalised(grey)))

    @property
    def last_block(self) -> nn.Module | None:
        """Of timm's DenseNet. It is little of the work, so a CPU can fine-tune it on `trunk`'s output."""
        return self.model.features[-2:] if self.settings.architecture.startswith("densenet") else None

    def trunk(self, grey: Tensor) -> Tensor:
        """The layers before `last_block`."""
        return self.model.features[:-2](self._normalised(grey))

    def after_trunk(self, maps: Tensor) -> Tensor:
        return self._pooled(self.model.features[-2:](maps.contiguous(memory_format=torch.channels_last)))

    def digest(self) -> str:
        return _digest(self.settings, self)

    def trunk_digest(self) -> str:
        return _digest(self.settings, self.model.features[:-2])

    def _normalised(self, grey: Tensor) -> Tensor:
        mean, spread = (
            grey.new_tensor(own).view(3, 1, 1) for own in (self.settings.mean, self.settings.spread)
        )
        return ((grey - mean) / spread).contiguous(memory_format=torch.channels_last)

    def _pooled(self, maps: Tensor) -> Tensor:
        # For VGG, these are the outputs of the last fully connected layer.
        return maps.flatten(2).mT if self.settings.grid else self.model.forward_head(maps, pre_logits=True)


def _digest(settings: BackboneSettings, module: nn.Module) -> str:
    digest = sha256(repr(settings).encode())
    for value in module.state_dict().values():
        digest.update(value.cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def rescale(pixels: Pixels, size: int) -> ModelInput:
    """The papers' only preparation."""
    picture = PIL.Image.fromarray(pixels).resize((size, size), PIL.Image.Resampling.BILINEAR)
    return ModelInput((np.asarray(picture).clip(0, 1) * 255 + 0.5).astype(np.uint8), (0, 0, 1, 1))


def pretrained(name: str, size: int, grid: bool) -> Backbone:
    """`name` is `shipped`, our checkpoint, a timm model on the hub or in a folder, or `random:NAME`."""
    folder = CHECKPOINTS if name == SHIPPED else Path(name)
    if (folder / "model.json").is_file():
        checkpoint, encoder = load_checkpoint(folder), _our_network()
        encoder["features"].load_state_dict(checkpoint.part("encoder.features"))
        label = f"MedAssist DenseNet-121 {checkpoint.version}"
        return Backbone(BackboneSettings(label, _OURS, checkpoint.settings.size, grid), encoder)
    torch.manual_seed(0)
    if name.startswith(_RANDOM):
        model = _timm(name.removeprefix(_RANDOM))
    elif folder.is_dir():
        model, name = _timm(f"local-dir:{folder}", pretrained=True), folder.resolve().name
    else:
        model = _timm(f"hf-hub:{name}", pretrained=True)
    about = model.pretrained_cfg
    if model.forward_features(torch.zeros(1, 3, *about["input_size"][1:])).ndim != 4:
        raise MedAssistError(f"{name} has no feature map. Choose a convolutional model.")
    settings = BackboneSettings(
        name, about["architecture"], size, grid, tuple(about["mean"]), tuple(about["std"])
    )
    return Backbone(settings, model)


def _our_network() -> nn.ModuleDict:
    return nn.ModuleDict({"features": DenseNet()})


def _timm(name: str, pretrained: bool = False) -> Any:
    try:
        import timm
    except ImportError as error:
        raise MedAssistError(
            "The papers' backbones need the extra `train`: pip install '.[train]'"
        ) from error
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0).eval()
    except (OSError, RuntimeError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0][:160]
        raise Unavailable(
            f"The backbone {name.partition(':')[2] or name} cannot be loaded: {cause}"
        ) from error
