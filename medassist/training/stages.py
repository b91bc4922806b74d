"""Trains the DenseNet and its heads, one stage at a time. Each stage starts from the weights of the last."""

import io
import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from medassist.models.densenet import DenseNet
from medassist.models.heads import Heads
from medassist.storage import write_atomically
from medassist.training.images import ImageSet
from medassist.training.loop import Schedule, fit
from medassist.training.losses import LabelLoss, outline_loss, region_loss
from medassist.training.sampler import Sampler

IMAGENET = "densenet121.tv_in1k"
_HEAD_RATE = 4.0


@dataclass(frozen=True)
class Stage:
    size: int
    schedule: Schedule
    views_per_epoch: int = 3200
    batch_size: int = 32
    freeze_lower: bool = True
    """Leaves the first two dense blocks as they are, which makes a step on a CPU three times faster."""


@dataclass(frozen=True, eq=False)
class Weights:
    """The state of `features`, a `DenseNet`, and of `heads`."""

    state: dict[str, Tensor]
    labels: tuple[str, ...] = ()

    @classmethod
    def imagenet(cls) -> "Weights":
        import timm

        features = timm.create_model(IMAGENET, pretrained=True, in_chans=1).features
        return cls({f"features.{name}": value for name, value in features.state_dict().items()})

    @classmethod
    def read(cls, path: Path) -> "Weights":
        with safe_open(path, "pt") as file:
            state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return cls(state, tuple(json.loads(file.metadata()["labels"])))

    def write(self, path: Path) -> None:
        halved = {name: value.half().cpu().contiguous() for name, value in self.state.items() if value.ndim}
        write_atomically(path, save(halved, {"labels": json.dumps(self.labels)}))


class Trainee(nn.Module):
    def __init__(self, start: Weights, sampler: Sampler, freeze_lower: bool) -> None:
        super().__init__()
        self.features, self.heads = DenseNet(), Heads(len(sampler.labels))
        self.label_loss = LabelLoss(sampler)
        self._adopt(start, sampler.labels)
        self._frozen = self.features.lower_layers() if freeze_lower else []
        for layer in self._frozen:
            layer.requires_grad_(False)

    def train(self, mode: bool = True) -> "Trainee":
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def _adopt(self, start: Weights, labels: Sequence[str]) -> None:
        """The tagger's rows are matched by name, so the vocabulary can grow between stages."""
        kept = [row for row, label in enumerate(labels) if label in start.labels]
        origins = [start.labels.index(labels[row]) for row in kept]
        own = self.state_dict()
        for name, value in start.state.items():
            if name.startswith("heads.tagger."):
                own[name][kept] = value[origins].float()
            else:
                own[name].copy_(value)


def train_stage(
    stage: Stage,
    start: Weights,
    images: ImageSet,
    labels: Sequence[str],
    state_file: Path,
    device: torch.device,
) -> Weights:
    sampler = Sampler(images, labels, stage.size, device)
    model = Trainee(start, sampler, stage.freeze_lower).eval()
    on_cpu = stage.freeze_lower and device.type == "cpu"
    lower = _lower_in_onnx_runtime(model.features, stage.size) if on_cpu else model.features.lower
    model.to(device, memory_format=torch.channels_last)

    def loss_of(rows: Tensor) -> Tensor:
        batch, heads = sampler.draw(rows), model.heads
        stages = model.features.upper(*lower(batch.images))
        cells = heads.neck(stages)
        maps, logits = heads.tagger(cells, stages.fourth.mean((2, 3)))
        loss = model.label_loss(logits, batch) + region_loss(maps, batch)
        if outlined := batch.outlined:
            outlines = heads.outliner(cells[outlined], stages.second[outlined], stages.stem[outlined])
            loss = loss + outline_loss(outlines, batch.outlines)
        return loss / len(rows)

    fit(
        model,
        lambda epoch: sampler.epoch(stage.views_per_epoch, stage.batch_size),
        loss_of,
        stage.schedule,
        state_file,
        lambda name: 1.0 if name.startswith("features.") else _HEAD_RATE,
    )
    return trained(model.state_dict(), labels)


def trained(state: dict[str, Tensor], labels: Sequence[str]) -> Weights:
    """Rounded as they will be stored, so that a run which resumes from a file goes the same way."""
    kept = {
        name: value.detach().half().float().cpu().contiguous()
        for name, value in state.items()
        if value.ndim and not name.startswith("label_loss.")
    }
    return Weights(kept, tuple(labels))


class _Lower(nn.Module):
    def __init__(self, features: DenseNet) -> None:
        super().__init__()
        self.features = features

    def forward(self, grey: Tensor) -> list[Tensor]:
        return [stage.permute(0, 2, 3, 1) for stage in self.features.lower(grey)]


def _lower_in_onnx_runtime(features: DenseNet, size: int) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """The frozen blocks take half of torch's time there."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 1, size, size),)
        torch.onnx.export(_Lower(features).eval(), example, graph, input_names=["grey"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])

    def lower(grey: Tensor) -> tuple[Tensor, Tensor]:
        # One image at a time stays in the processor's cache.
        outputs = [session.run(None, {"grey": image[None].float().numpy()}) for image in grey]
        stem, second = (
            torch.cat(list(map(torch.from_numpy, stage))).permute(0, 3, 1, 2)
            for stage in zip(*outputs, strict=True)
        )
        return stem, second

    return lower
