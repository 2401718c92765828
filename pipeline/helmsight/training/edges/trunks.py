"""Five-stage trunks for the edge net. Each gives, stage by stage, the outputs that it taps."""

from torch import Tensor, nn
from torch.nn import functional

from helmsight.training.layers import conv_block
from helmsight.training.mobilenet import MobileNetTrunk

DILATIONS = (1, 2, 5)

Taps = list[list[Tensor]]


def _tapped(layers: nn.Module, features: Tensor) -> list[Tensor]:
    outputs = [features]
    for layer in layers.children():
        outputs.append(layer(outputs[-1]))
    return outputs[1:]


class Vgg16(nn.Module):
    """The paper's, with its widths given. It is never pretrained."""

    strides = (1, 2, 4, 8, 16)

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        rates = [(1, 1), (1, 1), (1, 1, 1), DILATIONS, DILATIONS]
        self.widths = [[width] * len(own) for width, own in zip(channels, rates, strict=True)]
        self.stages = nn.ModuleList(
            nn.Sequential(
                *(conv_block(width if n else before, width, dilation=r) for n, r in enumerate(own))
            )
            for before, width, own in zip([3, *channels], channels, rates, strict=False)
        )

    def forward(self, image: Tensor) -> Taps:
        taps: Taps = []
        for stage in self.stages:
            taps.append(_tapped(stage, functional.max_pool2d(taps[-1][-1], 2) if taps else image))
        return taps


class Small(nn.Module):
    """MobileNetV4's four stages, of which the third counts as two."""

    strides = (4, 8, 16, 16, 32)
    widths = [[32], [96, 64], [96] * 2, [96] * 3, [128] * 3]

    def __init__(self) -> None:
        super().__init__()
        self.mobile = MobileNetTrunk(DILATIONS, deep=True)

    def forward(self, image: Tensor) -> Taps:
        taps = [[self.mobile.stem(image)]]
        for stage in self.mobile.blocks:
            taps.append(_tapped(stage, taps[-1][-1]))
        _, first, second, third, fourth = taps
        return [first[1:], second, third[:2], third[3:], fourth[3:]]
