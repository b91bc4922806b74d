"""A frozen backbone's features, computed once and kept on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor
from tqdm import tqdm

from medassist.datasets.record import Record
from medassist.models.device import has_bf16
from medassist.systems.backbones import Backbone
from medassist.training.augment import resized
from medassist.training.images import ImageSet, load_images


def _centre(grey: Tensor) -> Tensor:
    """The middle 87.5%."""
    size = grey.shape[-1]
    return resized(grey[..., size // 16 : -(size // 16), size // 16 : -(size // 16)], size)


# RomiBed's augmentation. The first form is the image itself.
FORMS: tuple[Callable[[Tensor], Tensor], ...] = (
    lambda grey: grey,
    lambda grey: grey.flip(-1),
    lambda grey: grey.flip(-2),
    _centre,
)


@dataclass(frozen=True, eq=False)
class Features:
    """One row for each form of each image."""

    records: list[Record]
    values: Tensor


def images_for(backbone: Backbone, records: Sequence[Record], cache: Path, device: torch.device) -> ImageSet:
    return load_images(records, backbone.settings.size, cache, device, backbone.preparation)


def features_of(
    backbone: Backbone | None, records: Sequence[Record], cache: Path, device: torch.device, forms: int = 1
) -> Features:
    if backbone is None:
        rows = [record for record in records for _ in record.paths]
        return Features(rows, torch.zeros(len(rows), 0))
    images = images_for(backbone, records, cache, device)
    path = cache / f"{images.name}-{backbone.digest()}-{forms}.npy"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _encode(backbone.to(device), images, forms, path, device)
            backbone.cpu()
    return Features(images.records * forms, torch.from_numpy(np.load(path, mmap_mode="c")))


@torch.no_grad()
def _encode(backbone: Backbone, images: ImageSet, forms: int, path: Path, device: torch.device) -> None:
    shape = backbone(images.batch(torch.arange(1), device)).shape[1:]
    partial = path.with_suffix(".partial")
    values = np.lib.format.open_memmap(partial, "w+", np.float16, (forms * len(images), *shape))
    batches = torch.arange(len(images)).split(256 if device.type == "cuda" else 16)
    for rows in tqdm(batches, backbone.settings.name, mininterval=1):
        grey = images.batch(rows, device)
        for number, form in enumerate(FORMS[:forms]):
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
                values[number * len(images) + rows.numpy()] = backbone(form(grey)).half().cpu().numpy()
    values.flush()
    del values
    partial.replace(path)
