"""DeepLabv3+ on a small trunk, with Zheng's FSTED module."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from helmsight.perception.edges.fractional import BANDS, GAINS
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.task import Network

_RATES = (2, 4, 6)  # A third of the paper's, for a picture 14 cells high.


def fractional_operator(pixels: Tensor) -> Tensor:
    """`fractional_edges` with the order chosen per pixel, for each plane of grey levels."""
    padded = functional.pad(pixels, (1, 1, 1, 1), "replicate")
    left, middle, right = padded[..., :-2], padded[..., 1:-1], padded[..., 2:]
    across = (right - left)[..., 1:-1, :].abs()
    gradient = torch.maximum(across, (middle[..., 2:, :] - middle[..., :-2, :]).abs())
    rows = left + middle + right
    nine = rows[..., :-2, :] + rows[..., 1:-1, :] + rows[..., 2:, :]
    # Gradients are whole numbers, so each clamp is a step at its band's limit.
    gain = torch.zeros(())
    for limit, lower, higher in zip(BANDS, GAINS, GAINS[1:], strict=False):
        gain = gain + (gradient - limit).clamp(0, 1) * ((higher - lower) / 8)
    return gain * (9 * pixels - nine).abs()


class DeepLab(Network):
    output_names = ("classes",)

    def __init__(
        self, height: int, width: int, channels: list[int], classes: int, *, guided: bool
    ) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        wide, narrow, decoder = channels
        self.trunk = MobileNetTrunk(deep=True)
        self.deep = conv_block(128, 96, 1, relu=False)
        self.atrous = nn.ModuleList(
            [conv_block(96, wide, 1), *(conv_block(96, wide, dilation=rate) for rate in _RATES)]
        )
        self.pooled = nn.Sequential(nn.Conv2d(96, wide, 1), nn.ReLU(), nn.Conv2d(wide, decoder, 1))
        self.project = conv_block(wide * len(self.atrous), decoder, 1, relu=False)
        self.low = conv_block(32, narrow, 1)
        fsted = nn.Sequential(conv_block(3, narrow, stride=2), conv_block(narrow, narrow, stride=2))
        self.fsted = fsted if guided else None
        self.decoder = nn.Sequential(
            conv_block(decoder + (2 * narrow if guided else narrow), decoder),
            conv_block(decoder, decoder),
            nn.Conv2d(decoder, classes, 1),
        )

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Logits at a quarter of the input's size."""
        fine, _, coarse, deep = self.trunk(planes(image))
        # Dilating the last stage to stay at a sixteenth, as published, costs four times as much.
        coarse = coarse + upsampled(self.deep(deep))
        pyramid = self.project(torch.cat([branch(coarse) for branch in self.atrous], 1))
        context = (pyramid + self.pooled(functional.adaptive_avg_pool2d(coarse, 1))).relu()
        parts = [upsampled(context, 4), self.low(fine)]
        if self.fsted:
            parts.append(self.fsted(fractional_operator(image.float().permute(0, 3, 1, 2)) / 255))
        return (self.decoder(torch.cat(parts, 1)),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return self(image)  # type: ignore[no-any-return]
