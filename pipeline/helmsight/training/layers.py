"""Building blocks that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv_block(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    *,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    relu: bool = True,
) -> nn.Sequential:
    padding = dilation * (kernel - 1) // 2
    block = nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
        nn.BatchNorm2d(outputs),
    )
    return block.append(nn.ReLU(inplace=True)) if relu else block


def planes(image: Tensor) -> Tensor:
    """uint8 (batch, height, width, channels) to centred floats (batch, channels, height, width)."""
    return (image.float().permute(0, 3, 1, 2) - 115.0) * (1 / 58.0)


def upsampled(features: Tensor, zoom: int = 2) -> Tensor:
    """Bilinear."""
    if zoom == 1:
        return features
    if not torch.compiler.is_compiling():
        return functional.interpolate(features, scale_factor=float(zoom), mode="bilinear")
    # The compiler turns interpolation's gradient into a slow scatter; two products do the same.
    batch, channels, height, width = features.shape
    if channels == 1:
        return _zooming(height, zoom, features) @ features @ _zooming(width, zoom, features).T
    rows = _zooming(width, zoom, features) @ features.permute(0, 2, 3, 1)
    whole = _zooming(height, zoom, features) @ rows.flatten(2)
    return whole.view(batch, zoom * height, zoom * width, channels).permute(0, 3, 1, 2)


def _zooming(size: int, zoom: int, like: Tensor) -> Tensor:
    """(zoom * size, size): each fine sample's weights on the coarse ones."""
    fine = ((torch.arange(zoom * size, device=like.device) + 0.5) / zoom - 0.5).clamp(0, size - 1)
    distance = (fine[:, None] - torch.arange(size, device=like.device)).abs()
    return (1 - distance).clamp(min=0).to(like.dtype)
