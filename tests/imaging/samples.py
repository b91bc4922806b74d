"""Image files made from arrays."""

from io import BytesIO

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate


def scene(high=4095, low=0, shape=(48, 64), dtype=np.uint16):
    """Smooth, without symmetry, and reaching both ends of its range."""
    rows, columns = np.mgrid[0 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    values = np.sin(3 * columns + rows) + rows**2 + 0.3 * np.cos(5 * rows * columns)
    return np.rint(low + (high - low) * (values - values.min()) / np.ptp(values)).astype(dtype)


def stretch(values):
    values = values.astype(np.float64)
    return (values - values.min()) / np.ptp(values)


def dicom(values=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    """A radiograph of a test patient. A tag that is given as `...` is left out."""
    values = scene() if values is None else values
    colour = values.ndim == 3 and values.shape[2] == 3
    rows, columns = values.shape[:2] if colour else values.shape[-2:]
    defaults = {
        "SOPClassUID": uid.ComputedRadiographyImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "2.25.1",
        "SeriesInstanceUID": uid.generate_uid(),
        "PatientName": "Test^One",
        "PatientID": "TEST-1",
        "Modality": "CR",
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": 3 if colour else 1,
        "PlanarConfiguration": 0 if colour else ...,
        "PhotometricInterpretation": "RGB" if colour else "MONOCHROME2",
        "NumberOfFrames": len(values) if values.ndim == 3 and not colour else ...,
        "BitsAllocated": 8 * values.itemsize,
        "BitsStored": 8 * values.itemsize,
        "HighBit": tags.get("BitsStored", 8 * values.itemsize) - 1,
        "PixelRepresentation": int(values.dtype.kind == "i"),
    }
    dataset = Dataset()
    dataset.update({keyword: value for keyword, value in (defaults | tags).items() if value is not ...})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    if syntax == uid.RLELossless:
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.PixelData = values.tobytes()
        # pydicom's encoder goes wrong when Bits Stored fits in fewer bytes than are allocated.
        bits, dataset.BitsStored = dataset.BitsStored, dataset.BitsAllocated
        dataset.compress(syntax, generate_instance_uid=False)
        dataset.BitsStored = bits
    elif syntax in ENCODERS and "PixelData" not in tags:
        frames = values if "NumberOfFrames" in dataset else [values]
        dataset.PixelData = encapsulate([bytes(ENCODERS[syntax](f, dataset.BitsStored)) for f in frames], 2)
    elif "PixelData" not in tags:
        order = ">" if syntax == uid.ExplicitVRBigEndian else "<"
        dataset.PixelData = values.astype(values.dtype.newbyteorder(order)).tobytes()
    return dataset


def encoded(dataset):
    file = BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(dataset))
    return path


def lut(entries, first=0, bits=16, vr="OW"):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries) % 65536, first % 65536, bits])
    entries = np.asarray(entries, "<u2")
    item.add_new("LUTData", vr, entries.tobytes() if vr == "OW" else entries.tolist())
    return [item]


def _unsigned(frame, bits):
    return frame.view(f"u{frame.itemsize}") & (2**bits - 1)


def _lossless_jpeg(predictor):
    return lambda frame, bits: imagecodecs.jpeg8_encode(
        _unsigned(frame, bits), lossless=True, predictor=predictor, bitspersample=bits
    )


ENCODERS = {
    uid.JPEGBaseline8Bit: lambda frame, bits: imagecodecs.jpeg8_encode(frame, level=98),
    uid.JPEGExtended12Bit: lambda frame, bits: imagecodecs.jpeg8_encode(frame, level=98, bitspersample=12),
    uid.JPEGLossless: _lossless_jpeg(6),
    uid.JPEGLosslessSV1: _lossless_jpeg(1),
    uid.JPEGLSLossless: lambda frame, bits: imagecodecs.jpegls_encode(_unsigned(frame, bits)),
    uid.JPEGLSNearLossless: lambda frame, bits: imagecodecs.jpegls_encode(frame, level=1),
    uid.JPEG2000Lossless: lambda frame, bits: imagecodecs.jpeg2k_encode(
        frame, codecformat="j2k", reversible=True, bitspersample=bits
    ),
    uid.JPEG2000: lambda frame, bits: imagecodecs.jpeg2k_encode(
        frame, 70, codecformat="j2k", reversible=False, bitspersample=bits
    ),
    uid.HTJ2KLossless: lambda frame, bits: imagecodecs.htj2k_encode(frame, reversible=True),
}
LOSSLESS = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
]
LOSSY = [uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.JPEG2000]


def picture(image, format, **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
