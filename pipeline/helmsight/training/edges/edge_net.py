"""Huang and Ran's edge net, guided by a segmentation branch."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.arrays import Array
from helmsight.evaluation.boundaries import boundaries, load_segmented
from helmsight.rendering import optics
from helmsight.training.edges.trunks import Small, Vgg16
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.recipe import Recipe
from helmsight.training.task import Batch, Network, Sample, Task

# Region numbers are no classes, so the segmentation branch learns whether pixels this far apart,
# across or down, lie in different regions.
OFFSETS = (2, 4, 8, 16)
_AGREED = 0.3  # The share of people that makes a pixel an edge. One that fewer mark is ignored.
_SEGMENTATION_WEIGHT = 0.5


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(channels // 4, 2)
        self.gate = nn.Sequential(
            nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        gate: Tensor = self.gate(features.mean((2, 3), keepdim=True))
        return features * gate


class Side(nn.Module):
    """A stage's taps, merged by squeeze-and-excitation in a ResNeXt block, to one edge map."""

    def __init__(self, widths: list[int], narrow: int, group: int, stride: int) -> None:
        super().__init__()
        joined = narrow * len(widths)
        self.reduce = nn.ModuleList(conv_block(width, narrow, 1, relu=False) for width in widths)
        self.fusion = nn.Sequential(
            conv_block(joined, joined, 1),
            conv_block(joined, joined, groups=group or joined),
            conv_block(joined, joined, 1, relu=False),
            SqueezeExcite(joined),
        )
        fine = min(stride, 2)
        self.out = nn.Sequential(nn.Conv2d(joined, fine**2, 1), nn.PixelShuffle(fine))
        self.zoom = stride // fine

    def forward(self, taps: list[Tensor]) -> Tensor:
        joined = torch.cat([layer(tap) for layer, tap in zip(self.reduce, taps, strict=True)], 1)
        return upsampled(self.out(joined + self.fusion(joined)), self.zoom) - 1.0


def _doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    """It starts as bilinear interpolation of a random mix of the channels."""
    layer, tent = nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1), torch.tensor([0.5, 1, 0.5])
    mix = nn.init.xavier_uniform_(torch.empty(inputs, outputs, 1, 1))
    layer.weight.data.copy_(mix * tent * tent[:, None])
    return layer


class Segmentation(nn.Module):
    """Four transposed convolutions back to the input's size, joined by the trunk's stages."""

    def __init__(self, trunk: Small | Vgg16, widths: list[int]) -> None:
        super().__init__()
        self.skips = [trunk.strides.index(stride) for stride in (8, 4, 2)]
        inputs = [trunk.widths[-1][-1], *widths]
        self.up = nn.ModuleList(map(_doubling, inputs, [*widths, len(OFFSETS)]))
        self.join = nn.ModuleList(
            conv_block(width + trunk.widths[skip][-1], width, kernel)
            for width, skip, kernel in zip(widths, self.skips, (1, 3, 1), strict=True)
        )

    def forward(self, taps: list[list[Tensor]]) -> Tensor:
        features = taps[-1][-1]
        for up, join, skip in zip(self.up, self.join, self.skips, strict=False):
            features = join(torch.cat([up(features), taps[skip][-1]], 1))
        logits: Tensor = self.up[-1](features)
        return logits - 2.0


class SemanticFusion(nn.Module):
    """Squeeze-and-excitation and then a 1x1 convolution, folded into one product for speed."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = SqueezeExcite(channels).gate
        self.mix = nn.Linear(channels, 1)
        nn.init.zeros_(self.mix.weight)

    def forward(self, maps: Tensor) -> Tensor:
        flat = maps.flatten(2)
        weights = self.gate(flat.mean(2)[..., None, None]).flatten(1) * self.mix.weight
        mixed: Tensor = weights[:, None] @ flat + self.mix.bias
        return mixed.view_as(maps[:, :1])


class EdgeNet(Network):
    output_names = ("edges",)

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.input_shape = (1, recipe.height, recipe.width, 3)
        # The small trunk's sizes are multiples of 16, which a CPU's kernels need to run well.
        self.trunk = Vgg16(recipe.channels) if recipe.channels else Small()
        narrow, groups, decoder = (
            (21, 7, [128, 64, 32]) if recipe.channels else (16, 0, [32, 16, 16])
        )
        self.sides = nn.ModuleList(
            Side(widths, narrow, groups, stride)
            for widths, stride in zip(self.trunk.widths, self.trunk.strides, strict=True)
        )
        self.merge = nn.Parameter(torch.full((5,), 0.3))
        self.segmentation = Segmentation(self.trunk, decoder) if recipe.guided else None
        count = 6 + len(OFFSETS) * recipe.guided
        self.head = SemanticFusion(count)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The five side outputs, their merger and any segmentation; and their semantic fusion."""
        taps = self.trunk(planes(image))
        maps = [side(own) for side, own in zip(self.sides, taps, strict=True)]
        maps.append(sum(side * weight for side, weight in zip(maps, self.merge, strict=True)))
        branches = torch.cat([*maps, *([self.segmentation(taps)] if self.segmentation else [])], 1)
        return branches, maps[-1].detach() + self.head(branches.detach())

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[1][:, 0].sigmoid(),)


class EdgeTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.photos = load_segmented(data)

    def network(self) -> Network:
        network = EdgeNet(self.recipe)
        return network.only_head(network.head) if self.recipe.head_only else network

    def sample(self, rng: Generator, index: int) -> Sample:
        photo, size = self.photos[rng.integers(len(self.photos))], self.recipe.crop or 256
        turn = rng.uniform(-180, 180) if rng.random() < 0.4 else rng.normal(0, 6)
        zoom, reach = np.exp(rng.uniform(-0.45, 0.3)), np.array(photo.image.shape[1::-1])
        margin = np.minimum(0.4 * size / zoom, reach / 2)
        centre = rng.uniform(margin, reach - margin)
        view: Array = cv2.getRotationMatrix2D(centre.tolist(), turn, zoom)
        view[:, 2] -= centre
        view[0] *= rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.06))
        view[:, 2] += size / 2

        def warped(picture: Array, flags: int) -> Array:
            return cv2.warpAffine(picture, view, (size, size), None, flags, cv2.BORDER_REFLECT)

        image = warped(photo.image, cv2.INTER_CUBIC)
        image = optics.grade(image, rng, 0.7) if rng.random() < 0.6 else image
        regions = np.stack([warped(own, cv2.INTER_NEAREST) for own in photo.regions])
        padded = np.pad(regions, ((0, 0), *[(OFFSETS[-1] // 2,) * 2] * 2), "edge")

        def shifted(down: int, across: int) -> Array:
            return padded[:, OFFSETS[-1] // 2 + down :, OFFSETS[-1] // 2 + across :][
                :, :size, :size
            ]

        marks = [boundaries(regions)]
        for half in (offset // 2 for offset in OFFSETS):
            across = shifted(0, half) != shifted(0, -half)
            marks.append(across | (shifted(half, 0) != shifted(-half, 0)))
        votes = np.stack([mark.sum(0, np.uint8) for mark in marks])
        return {"image": image, "votes": votes, "people": np.array(len(regions), np.float32)}

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        branches, fused = outputs
        shares = batch["votes"] / batch["people"][:, None, None, None]
        edge, other = shares[:, :1] >= _AGREED, shares[:, :1] == 0
        # Each class is weighted by the other's share, and the sum is scaled to about 1.
        rarity = edge.sum() / (edge.sum() + other.sum())
        weights = (edge * (1 - rarity) + other * rarity) / (edge.sum() + 1)

        def balanced(logits: Tensor) -> Tensor:
            target = edge.float().expand_as(logits)
            errors = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
            return (errors * weights).sum()

        if self.recipe.head_only:
            return {"fusion": balanced(fused)}
        terms = {"sides": 0.25 * balanced(branches[:, :5]), "merged": balanced(branches[:, 5:6])}
        if self.recipe.guided:
            apart = shares[:, 1:]
            error = functional.binary_cross_entropy_with_logits(branches[:, 6:], apart)
            terms["segmentation"] = _SEGMENTATION_WEIGHT * error / (apart.mean() + 0.01)
        return terms
