"""A large DICOM file to the model's input, beside pydicom's own decoder and LUT helpers."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import imagecodecs
import numpy as np
import PIL.Image
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_modality_lut, apply_voi_lut

from medassist.benchmarks.rows import Row, median_ms
from medassist.datasets.packaged import example_dicom
from medassist.imaging import read_image
from medassist.imaging.case import Pixels

SIDE, REDUCED_SIDE, INPUT_SIDE = 3000, 512, 256


def measure(assistant: object, side: int = SIDE, repeats: int = 5) -> list[Row]:
    rows = []
    with TemporaryDirectory() as folder:
        for syntax, path in _large_radiographs(Path(folder), side).items():
            work = f"{side}×{side} DICOM, {syntax}, to model input"
            baseline = median_ms(partial(_with_pydicom, path), repeats)
            rows.append(Row(f"{work}: baseline, pydicom's decoder and LUT helpers", baseline, "ms"))
            for read, smallest_side in (("full read", None), ("reduced read", REDUCED_SIDE)):
                ours = median_ms(partial(_with_medassist, path, smallest_side), repeats)
                rows.append(Row(f"{work}: {read}", ours, "ms"))
                rows.append(Row(f"{work}: {read}, over the baseline", ours / baseline, "×"))
    return rows


def _large_radiographs(folder: Path, side: int) -> dict[str, Path]:
    """The packaged chest radiograph, enlarged."""
    dataset = dcmread(example_dicom())
    enlarged = PIL.Image.fromarray(dataset.pixel_array).resize((side, side), PIL.Image.Resampling.BILINEAR)
    values = np.asarray(enlarged)
    paths = {"uncompressed": folder / "plain.dcm", "JPEG 2000": folder / "j2k.dcm"}
    dataset.Rows = dataset.Columns = side
    dataset.PixelData = values.tobytes()
    dataset.save_as(paths["uncompressed"])
    stream = imagecodecs.jpeg2k_encode(
        values, codecformat="j2k", reversible=True, bitspersample=dataset.BitsStored, resolutions=6
    )
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.add_new("PixelData", "OB", encapsulate([bytes(stream)]))
    dataset.save_as(paths["JPEG 2000"])
    return paths


def _with_pydicom(path: Path) -> Pixels:
    dataset = dcmread(path)
    shown = apply_voi_lut(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    small = _model_sized(shown.astype(np.float32)) / np.float32(2**dataset.BitsStored - 1)
    return 1 - small if dataset.PhotometricInterpretation == "MONOCHROME1" else small


def _with_medassist(path: Path, smallest_side: int | None) -> Pixels:
    return _model_sized(read_image(path, smallest_side=smallest_side).pixels)


def _model_sized(pixels: Pixels) -> Pixels:
    return np.asarray(PIL.Image.fromarray(pixels).resize((INPUT_SIDE, INPUT_SIDE), PIL.Image.Resampling.BOX))
