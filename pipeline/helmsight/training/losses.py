"""Losses that several networks share."""

from torch import Tensor
from torch.nn import functional


def quality_focal(logits: Tensor, target: Tensor) -> Tensor:
    """Li et al. (2020), unreduced. It keeps heat blobs Gaussian, so their centres are exact."""
    error = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return error * (logits.sigmoid() - target).square()
