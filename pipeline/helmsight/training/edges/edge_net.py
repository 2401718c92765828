"""Huang and Ran's edge net, guided by a segmentation branch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from helmsight.training.edges.trunks import Small, Taps, Vgg16
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.task import Network

# Region numbers are no classes, so the segmentation branch learns whether pixels this far apart,
# across or down, lie in different regions.
OFFSETS = (2, 4, 8, 16)


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(channels // 4, 2)
        self.gate = nn.Sequential(
            nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        gate: Tensor = self.gate(functional.adaptive_avg_pool2d(features, 1))
        return features * gate


class Side(nn.Module):
    """A stage's taps, merged by squeeze-and-excitation in a ResNeXt block, to one edge map."""

    def __init__(self, widths: list[int], narrow: int, group: int, zoom: int) -> None:
        super().__init__()
        joined = narrow * len(widths)
        self.reduce = nn.ModuleList(conv_block(width, narrow, 1, relu=False) for width in widths)
        self.fusion = nn.Sequential(
            conv_block(joined, joined, 1),
            conv_block(joined, joined, groups=group or joined),
            conv_block(joined, joined, 1, relu=False),
            SqueezeExcite(joined),
        )
        fine = min(zoom, 2)
        self.out = nn.Sequential(nn.Conv2d(joined, fine**2, 1), nn.PixelShuffle(fine))
        self.zoom = zoom // fine

    def forward(self, taps: list[Tensor]) -> Tensor:
        joined = torch.cat([layer(tap) for layer, tap in zip(self.reduce, taps, strict=True)], 1)
        return upsampled(self.out(joined + self.fusion(joined)) - 1.0, self.zoom)


def _doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    """It starts as bilinear interpolation of a random mix of the channels."""
    layer, tent = nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1), torch.tensor([0.5, 1, 0.5])
    mix = nn.init.xavier_uniform_(torch.empty(inputs, outputs, 1, 1))
    layer.weight.data.copy_(mix * tent * tent[:, None])
    return layer


def _cut(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    """A stage that halved an odd size comes back one cell too large."""
    return maps if maps.shape[2:] == size else maps[..., : size[0], : size[1]]


class Segmentation(nn.Module):
    """Four transposed convolutions up from the last stage, joined by the trunk's others."""

    def __init__(self, trunk: Small | Vgg16, widths: list[int]) -> None:
        super().__init__()
        by_stride = {stride: stage for stage, stride in enumerate(trunk.strides)}
        self.skips = [by_stride[trunk.strides[-1] // zoom] for zoom in (2, 4, 8)]
        inputs = [trunk.widths[-1][-1], *widths]
        self.up = nn.ModuleList(map(_doubling, inputs, [*widths, len(OFFSETS)]))
        self.join = nn.ModuleList(
            nn.Sequential(
                conv_block(width + trunk.widths[skip][-1], width, 1),
                conv_block(width, width),
                conv_block(width, width),
            )
            for width, skip in zip(widths, self.skips, strict=True)
        )

    def forward(self, taps: Taps) -> Tensor:
        features = taps[-1][-1]
        for up, join, stage in zip(self.up, self.join, self.skips, strict=False):
            skip = taps[stage][-1]
            features = join(torch.cat([_cut(up(features), skip.shape[2:]), skip], 1))
        logits: Tensor = self.up[-1](features)
        return logits - 1.0


class SemanticFusion(nn.Module):
    """Squeeze-and-excitation and then a 1x1 convolution, folded into one product for speed."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = SqueezeExcite(channels).gate
        # It starts by passing on the finest segmentation, or with none the merged sides.
        self.mix = nn.Parameter(2 * torch.eye(channels)[min(6, channels - 1)])
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, maps: Tensor) -> Tensor:
        weights = self.gate(functional.adaptive_avg_pool2d(maps, 1)).flatten(1) * self.mix
        mixed: Tensor = weights[:, None] @ maps.flatten(2) + self.bias
        return mixed.view_as(maps[:, :1])


class EdgeNet(Network):
    """Its maps are of the input's size with VGG16, and of half that with the small trunk."""

    output_names = ("edges",)

    def __init__(self, height: int, width: int, channels: list[int], *, guided: bool) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        # The small trunk's sizes are multiples of 16, which a CPU's kernels need to run well.
        self.trunk = Vgg16(channels) if channels else Small()
        narrow, groups, decoder = (21, 7, [128, 64, 32]) if channels else (16, 0, [96, 64, 32])
        self.stride = self.trunk.strides[-1] // 16
        self.sides = nn.ModuleList(
            Side(widths, narrow, groups, stride // self.stride)
            for widths, stride in zip(self.trunk.widths, self.trunk.strides, strict=True)
        )
        self.merge = nn.Parameter(torch.full((5,), 0.3))
        self.segmentation = Segmentation(self.trunk, decoder) if guided else None
        self.head = SemanticFusion(6 + len(OFFSETS) if guided else 6)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The five side outputs, their merger and any segmentation; and their semantic fusion."""
        taps = self.trunk(planes(image))
        size = image.shape[1] // self.stride, image.shape[2] // self.stride
        maps = [_cut(side(own), size) for side, own in zip(self.sides, taps, strict=True)]
        weighted = [side * weight for side, weight in zip(maps, self.merge, strict=True)]
        maps.append(sum(weighted[1:], weighted[0]))
        branches = torch.cat([*maps, *([self.segmentation(taps)] if self.segmentation else [])], 1)
        return branches, self.head(branches)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[1][:, 0].sigmoid(),)
