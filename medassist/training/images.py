"""Records' views as model input, prepared once and kept on disk."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor
from tqdm import tqdm

from medassist.datasets.record import Record, View
from medassist.errors import MedAssistError
from medassist.imaging import ImageError, read_image
from medassist.imaging.case import Pixels
from medassist.models.preprocess import ModelInput, prepare

Preparation = Callable[[Pixels, int], ModelInput]


@dataclass(frozen=True, eq=False)
class ImageSet:
    """One row for each view that is on this machine."""

    records: list[Record]
    views: list[View]
    grey: Tensor
    crops: Tensor
    name: str = ""
    """Differs whenever the pixels may."""

    def __len__(self) -> int:
        return len(self.views)

    def batch(self, rows: Tensor, device: torch.device) -> Tensor:
        return self.grey[rows.to(self.grey.device)].to(device)[:, None] / 255


def load_images(
    records: Sequence[Record],
    size: int,
    cache: Path,
    device: torch.device,
    preparation: Preparation = prepare,
) -> ImageSet:
    """The pixels stream from `cache`, except on a GPU that has room for them all."""
    pairs = [(record, view) for record in records for view in record.views if view.path]
    paths = [view.path for _, view in pairs if view.path]
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    stem = cache / sha256(ascii((size, preparation.__name__, files)).encode()).hexdigest()[:16]
    grey_file, crops_file = stem.with_suffix(".grey.npy"), stem.with_suffix(".crops.npy")
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Of the processes that share a disk, the first prepares the images for all.
    with FileLock(stem.with_suffix(".lock")):
        if not crops_file.exists():
            _prepare_all(paths, size, preparation, grey_file, crops_file)
    grey = torch.from_numpy(np.load(grey_file, mmap_mode="c"))
    if device.type == "cuda" and grey.nbytes < torch.cuda.mem_get_info(device)[0] / 4:
        grey = grey.to(device)
    crops = torch.from_numpy(np.load(crops_file))
    return ImageSet([record for record, _ in pairs], [view for _, view in pairs], grey, crops, stem.name)


def fingerprint(records: Sequence[Record]) -> str:
    """Differs whenever a study's labels, text, split or image files do."""
    digest = sha256()
    for record in records:
        changes = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, record.paths)]
        digest.update(ascii((record, changes)).encode())
    return digest.hexdigest()[:16]


def _prepare_all(
    paths: Sequence[Path], size: int, preparation: Preparation, grey_file: Path, crops_file: Path
) -> None:
    grey = np.lib.format.open_memmap(grey_file, "w+", np.uint8, (len(paths), size, size))
    crops = np.zeros((len(paths), 4), np.float32)
    faults = []

    def fill(row: int) -> None:
        try:
            view = preparation(read_image(paths[row], str(paths[row])).pixels, size)
            grey[row], crops[row] = view.grey, view.crop
        except ImageError as error:
            faults.append(str(error))

    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        list(tqdm(pool.map(fill, range(len(paths))), "preparing images", len(paths), mininterval=1))
    if faults:
        raise MedAssistError("\n".join([f"Images that cannot be read: {len(faults):,}.", *sorted(faults)]))
    grey.flush()
    # Written last: its presence says that the cache is whole.
    np.save(crops_file, crops)
