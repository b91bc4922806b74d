"""Each system of the two papers, as a short description."""

from dataclasses import dataclass
from typing import Literal

from medassist.errors import MedAssistError

TaggerKind = Literal["", "nothing", "nearest", "neighbours", "sigmoid", "softmax", "gru", "flat"]
CaptionerKind = Literal["", "constant", "nearest", "lstm", "attention"]
SHIPPED = "shipped"
DESCRIPTION = "system.json"


@dataclass(frozen=True)
class Family:
    """A paper's backbone."""

    weights: str
    stand_in: str
    """What is used where `weights` cannot be downloaded."""


FAMILIES = {
    "densenet": Family("timm/densenet121.tv_in1k", SHIPPED),
    "vgg": Family("timm/vgg19.tv_in1k", "timm/resnet50.a1_in1k"),
    "resnet": Family("timm/resnet18.tv_in1k", "timm/resnet18.a1_in1k"),
    "mobilenet": Family("timm/mobilenetv2_100.ra_in1k", "timm/resnet18.a1_in1k"),
    "inception": Family("timm/inception_v3.tv_in1k", "timm/resnet50.a1_in1k"),
}


@dataclass(frozen=True)
class System:
    name: str
    source: str
    family: str = ""
    """A key of `FAMILIES`, or empty for a system that ignores the image."""
    tagger: TaggerKind = ""
    captioner: CaptionerKind = ""
    rate: float = 1e-3
    """Adam's, in the paper."""
    decay: float = 1.0
    """Of that rate, when the loss on `val` stops falling."""
    fine_tunes: bool = False
    """It trains its backbone, which the family's other systems then use frozen."""
    frozen_tagger: bool = False

    @property
    def romibed(self) -> bool:
        return self.source.startswith("RomiBed")

    @property
    def joint(self) -> bool:
        """It sums two losses, and starts from the tag head of `densenet-ffnn`."""
        return bool(self.tagger and self.captioner)


SYSTEMS = {
    system.name: system
    for system in (
        System("no-tags", "baseline", tagger="nothing"),
        System("constant-report", "baseline", captioner="constant"),
        System("densenet-ffnn", "thesis 2.4.3", "densenet", "sigmoid", decay=0.1, fine_tunes=True),
        System("1nn-tags", "thesis 2.4.1", "densenet", "nearest"),
        System("knn-tags", "thesis 2.4.2", "densenet", "neighbours"),
        System("vgg-softmax", "thesis 2.4.4", "vgg", "softmax", rate=1e-5, fine_tunes=True),
        System("1nn-caption", "thesis 3.4.1", "resnet", captioner="nearest"),
        System("blind-rnn", "thesis 3.4.2", captioner="lstm", rate=1e-4),
        System("encoder-decoder", "thesis 3.4.3", "densenet", captioner="lstm", rate=1e-4),
        System("frozen-vc", "thesis 4.1.1", "densenet", "sigmoid", "lstm", rate=1e-4, frozen_tagger=True),
        System("trainable-vc", "thesis 4.1.2", "densenet", "sigmoid", "lstm", rate=1e-4),
        System("mobilenet-gru", "RomiBed 4.2", "mobilenet", "gru"),
        System("inception-ffnn", "RomiBed 4.2", "inception", "flat"),
        System("attention-gru", "RomiBed 4.3", "inception", captioner="attention"),
        System("medassist", "ours"),
    )
}


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise MedAssistError(f"{name!r} is not a system. Choose from: {', '.join(SYSTEMS)}.")
    return SYSTEMS[name]
