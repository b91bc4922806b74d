"""The DenseNet on a GPU."""

from collections.abc import Mapping

import torch
from torch import Tensor

from medassist.models.densenet import DenseNet, Stages


class FastEncoder:
    """Takes the state of a `DenseNet`."""

    def __init__(self, weights: Mapping[str, Tensor], device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype, self._network = device, dtype, DenseNet().eval().requires_grad_(False)
        self._network.load_state_dict(weights)
        self._network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def stages(self, grey: Tensor) -> Stages:
        """`grey` is (views, size, size) bytes on the device."""
        return self._network((grey[:, None] / 255).to(self.dtype))

    def __call__(self, grey: Tensor) -> Tensor:
        """The last stage, as (views, cells, cells, FEATURES)."""
        return self.stages(grey).fourth.permute(0, 2, 3, 1)
