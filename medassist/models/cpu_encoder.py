"""The encoder on a CPU, where ONNX Runtime gives torch's float32 result in half the time."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor

GRAPH = Path(__file__).with_name("encoder.onnx")


class CpuEncoder:
    """Takes the state of `Encoder.features`."""

    dtype = torch.float32

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # On macOS torch is held to one thread for OpenMP's sake, which this runtime does not use.
        options.intra_op_num_threads = 0 if sys.platform == "darwin" else torch.get_num_threads()
        # Its threads would otherwise spin on after a pass, on cores that the next step needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Kept, because the runtime may go on reading them where they lie.
        self._values = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(value.float().contiguous().numpy())
            for name, value in weights.items()
            if value.ndim
        }
        options.add_external_initializers(list(self._values), list(self._values.values()))
        self._session = onnxruntime.InferenceSession(GRAPH.read_bytes(), options, ["CPUExecutionProvider"])

    def __call__(self, grey: Tensor) -> Tensor:
        """From (views, size, size) bytes to (views, cells, cells, FEATURES)."""
        (features,) = self._session.run(None, {"scaled": grey.numpy()[:, None] * np.float32(4 / 255) - 2})
        return torch.from_numpy(features)
