"""MacuNet (Geng, Shi, Liu, Xiao, Wu and Zhang), with heads for reading the dial."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import GaugeLabel
from helmsight.perception.gauge.geometry.maps import STRIDE, Heat, stretch_box
from helmsight.rendering.dial.lookalikes import LOOKALIKES, lookalike
from helmsight.rendering.lettering import installed_fonts
from helmsight.training.gauge import shots, targets
from helmsight.training.gauge.photos import DialRecipe, read_dials
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.losses import quality_focal
from helmsight.training.recipe import WithHead
from helmsight.training.task import Batch, Network, Sample, TrainingTask

# In the order of `Heat`. A map with many marks gets less weight for each.
_HEAT_WEIGHTS = (1.0, 1.5, 1.5, 3.0, 0.12, 0.45, 0.45, 0.45)

_Crop = tuple[Image, Array | None, dict[Heat, Array]]


class MacuNet(Network):
    """Four encoder blocks, dilations 5, 7, 3, and a bilinear decoder with skips.

    The slim form halves the size in its first convolution, and gets its masks by pixel shuffle
    from the quarter-size features.
    """

    output_names = ("heat", "boxes", "masks")

    def __init__(self, size: int, channels: list[int], *, full_resolution: bool) -> None:
        super().__init__()
        self.input_shape = (1, size, size, 3)
        self.full_resolution = full_resolution
        one, two, three, four = channels
        self.encoder = nn.ModuleList(
            [
                conv_block(3, one) if full_resolution else conv_block(3, one, 4, stride=2),
                self._stage(one, two),
                self._stage(two, three),
                conv_block(three, four),
            ]
        )
        self.dilated = nn.ModuleList(conv_block(four, four, dilation=rate) for rate in (5, 7, 3))
        skips = channels[::-1] if full_resolution else [three, two]
        self.narrow = nn.ModuleList(map(_narrow, [four, *skips], skips))
        self.decoder = nn.ModuleList(conv_block(width, width) for width in skips)
        quarter = three if full_resolution else two
        self.heads = nn.Sequential(
            conv_block(quarter, quarter), nn.Conv2d(quarter, len(Heat) + 6, 1)
        )
        self.masks = nn.Conv2d(one, 2, 1) if full_resolution else _ShuffledMasks(one, two)

    def _stage(self, inputs: int, outputs: int) -> nn.Module:
        if self.full_resolution:
            return conv_block(inputs, outputs)
        return nn.Sequential(conv_block(inputs, outputs), conv_block(outputs, outputs))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Heat logits, numeral boxes, and the logits of tick and pointer against background."""
        stages = [self.encoder[0](planes(image))]
        finest = stages[0]
        for block in self.encoder[1:]:
            stages.append(block(functional.max_pool2d(stages[-1], 2)))
        features = functional.max_pool2d(stages[-1], 2) if self.full_resolution else stages.pop()
        for block in self.dilated:
            features = features + block(features)
        decoded = []
        for narrow, block in zip(self.narrow, self.decoder, strict=True):
            features = block(upsampled(narrow(features)) + stages.pop())
            decoded.append(features)
        heads = self.heads(decoded[1])
        masks = self.masks(features) if self.full_resolution else self.masks(features, finest)
        return heads[:, : len(Heat)] - 4.0, heads[:, len(Heat) :], masks - 3.0

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        heat, boxes, masks = self(image)
        return heat.sigmoid(), boxes, masks


class _ShuffledMasks(nn.Module):
    """Full-size masks from quarter-size features, with the detail that pooling took from them."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.detail = conv_block(fine, coarse, 2, stride=2, relu=False)
        self.layers = nn.Sequential(
            conv_block(coarse, coarse), nn.Conv2d(coarse, 2 * STRIDE**2, 1), nn.PixelShuffle(STRIDE)
        )

    def forward(self, features: Tensor, finest: Tensor) -> Tensor:
        masks: Tensor = self.layers(features + self.detail(finest))
        return masks


def _narrow(inputs: int, outputs: int) -> nn.Module:
    return conv_block(inputs, outputs, 1, relu=False)


class MacuRecipe(WithHead, DialRecipe):
    """The input is a square of the recipe's `width`, and the head is that of the masks."""

    channels: Annotated[list[PositiveInt], Field(min_length=4, max_length=4)]
    full_resolution: bool = False
    """As published: no strided stem, and a decoder back to the input's size."""
    real_share: Annotated[float, Field(ge=0, le=1)] = 0.1
    """Of the samples: labelled photos."""
    read_share: Annotated[float, Field(ge=0, le=1)] = 0
    """Of the samples: photos that the shipped models read. The rest are rendered."""


class MacuTask(TrainingTask[MacuRecipe]):
    recipe_type = MacuRecipe

    def __init__(self, recipe: MacuRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.size = recipe.width
        labels = recipe.labels(data)
        self.backdrops = shots.load_backdrops(labels)
        crops = [pair for label in labels for pair in self._labelled_crops(label)]
        self.real = [crop for crop, _ in crops]
        # Each labelled pixel counts alike, so a large photo is drawn more often than a small one.
        self._real_odds = np.cumsum([area for _, area in crops])
        self.read = read_dials(labels) if recipe.read_share else []

    def _labelled_crops(self, label: GaugeLabel) -> list[tuple[_Crop, float]]:
        """Each labelled dial, with its area in the photo."""
        crops = []
        for dial in label.dials:
            if label.mask is None and not dial.keypoints:
                continue
            image, mask = label.read(), label.read_mask()
            box = dial.box or (0, 0, image.shape[1], image.shape[0])
            crop, to_image = stretch_box(image, box, self.size)
            if mask is not None:
                fine = stretch_box(image, box, 2 * self.size)[1]
                flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
                mask = cv2.warpAffine(mask, fine, (2 * self.size,) * 2, flags=flags)
            given = dial.keypoints or {}
            keypoints = {
                channel: (given[name] - to_image[:, 2]) / to_image.diagonal()
                for name, channel in (("center", Heat.PIVOT), ("tip", Heat.TIP))
                if name in given and (mask is not None or channel == Heat.PIVOT)
            }
            crops.append(((crop, mask, keypoints), (box[2] - box[0]) * (box[3] - box[1])))
        return crops

    @staticmethod
    def build(recipe: MacuRecipe) -> Network:
        network = MacuNet(recipe.width, recipe.channels, full_resolution=recipe.full_resolution)
        return network.only_head(network.masks) if recipe.head_only else network

    def _no_dial(self, rng: Generator) -> Image:
        """A clock is left to the reader, since only its numerals tell it from a gauge."""
        kind, fonts = rng.choice([*LOOKALIKES, "sticker"]), installed_fonts()
        if kind == "clock":
            return shots.backdrop(rng, self.size, self.backdrops)
        thing = lookalike(rng, kind, fonts[rng.integers(len(fonts))])
        return shots.random_shot(rng, self.size, self.backdrops, thing).image

    def sample(self, rng: Generator, index: int) -> Sample:
        choice, weather_odds = rng.random(), 0.93
        if self.real and choice < self.recipe.real_share:
            chosen = np.searchsorted(self._real_odds, rng.random() * self._real_odds[-1])
            example, weather_odds = targets.real_example(rng, *self.real[chosen]), 0.35
        elif self.read and 1 - choice < self.recipe.read_share:
            dial, weather_odds = self.read[rng.integers(len(self.read))], 0.5
            example = targets.read_example(rng, dial, self.backdrops, self.size)
        elif rng.random() < 0.03:
            example = targets.Example.empty(self._no_dial(rng))
        else:
            shot = shots.random_shot(rng, 2 * self.size, self.backdrops)
            view, needle_rad = shot.image_from_plane, shot.needle_rad
            hidden = shots.spoil(shot.image, rng, view, needle_rad, self.backdrops)
            example = targets.rendered_example(shot, self.size)
            example.hide(hidden)
        if rng.random() < weather_odds:
            example.image = shots.weathered(example.image, rng, self.backdrops, 0.35)
        return vars(example)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        heat, boxes, masks = outputs
        target = batch["heat"].float()
        error = quality_focal(heat, target).sum((2, 3)) * batch["known"]
        near = target[:, Heat.NUMERAL.value :].square()
        near = near[:, :1] + 0.6 * near[:, 1:]
        box_error = ((boxes - batch["boxes"].float()).abs() * near).sum() / (near.sum() + 1)

        truth = torch.stack([batch["mask"] == 1, batch["mask"] == 2], 1).float()
        known = (batch["mask"] != targets.UNKNOWN)[:, None]
        mask_error = functional.binary_cross_entropy_with_logits(masks, truth, reduction="none")
        chance = masks.sigmoid() * known
        dice = 2 * (chance * truth).sum((0, 2, 3)) / ((chance + truth).sum((0, 2, 3)) + 1)
        return {
            "heat": 0.25 * (error * heat.new_tensor(_HEAT_WEIGHTS)).sum(1).mean(),
            "boxes": 1.2 * box_error,
            "masks": 8 * (mask_error * known).mean() + 1.5 * (1 - dice).mean(),
        }
