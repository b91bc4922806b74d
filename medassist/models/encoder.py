"""DenseNet-121 and the heads that read its one pass over a view."""

import math

import torch
from torch import Tensor, nn

FEATURES = 1024
STRIDE = 32
# The checks' outputs: is a chest radiograph, is lateral, is a negative, then four quarter turns.
CHEST, LATERAL, NEGATIVE, TURNS = 0, 1, 2, slice(3, 7)


class Encoder(nn.Module):
    def __init__(self, labels: int) -> None:
        # Imported here because it takes seconds, and serving does without it.
        from torchvision.models import densenet121

        super().__init__()
        self.features = densenet121().features
        self.features.conv0 = nn.Conv2d(1, 64, kernel_size=7, stride=2, padding=3, bias=False)
        self.tagger = nn.Conv2d(FEATURES, labels, kernel_size=1)
        self.checks = nn.Linear(FEATURES, TURNS.stop)

    def forward(self, grey: Tensor) -> Tensor:
        """From (views, 1, size, size), between 0 and 1, to the feature maps."""
        return self.features(grey * 4 - 2).relu()


def pool_evidence(maps: Tensor) -> Tensor:
    """A view's logits from its cells' logits. Averaging the odds lets one cell carry a small finding."""
    cells = maps.flatten(-2).float()
    return torch.logsumexp(cells, dim=-1) - math.log(cells.shape[-1])
