"""DeepLabv3+ on a small trunk, with Zheng's FSTED module."""

from collections import Counter
from copy import deepcopy
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.errors import InputError
from helmsight.evaluation.datasets import SeaLabel, load_masked
from helmsight.perception.edges.fractional import BANDS, GAINS
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.recipe import Recipe
from helmsight.training.sea import hazards
from helmsight.training.sea.regions import NOT_WATER, UNKNOWN, region_loss
from helmsight.training.sea.scenes import photographed, unlabelled
from helmsight.training.sea.teacher import fill_regions
from helmsight.training.sea.view import Column, View, load_photo
from helmsight.training.task import Batch, Network, Sample, Task

_RATES = (2, 4, 6)  # A third of the paper's, for a picture 16 cells high.
# Of a source whose masks give every class, only the water, or are the teacher's.
_WHOLE_WEIGHT, _WATER_WEIGHT, _TAUGHT_WEIGHT = 1.0, 0.3, 0.2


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

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.input_shape = (1, recipe.height, recipe.width, 3)
        wide, narrow, decoder = recipe.channels
        self.trunk = MobileNetTrunk()
        self.atrous = nn.ModuleList(
            [conv_block(96, wide, 1), *(conv_block(96, wide, dilation=rate) for rate in _RATES)]
        )
        self.pooled = nn.Sequential(nn.Conv2d(96, wide, 1), nn.ReLU(), nn.Conv2d(wide, decoder, 1))
        self.project = conv_block(wide * len(self.atrous), decoder, 1, relu=False)
        self.low = conv_block(32, narrow, 1)
        fsted = nn.Sequential(conv_block(3, narrow, stride=2), conv_block(narrow, narrow, stride=2))
        self.fsted = fsted if recipe.guided else None
        self.decoder = nn.Sequential(
            conv_block(decoder + narrow * (1 + recipe.guided), decoder),
            conv_block(decoder, decoder),
            nn.Conv2d(decoder, recipe.classes, 1),
        )

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Logits at a quarter of the input's size."""
        fine, _, coarse = self.trunk(planes(image))
        pyramid = self.project(torch.cat([branch(coarse) for branch in self.atrous], 1))
        context = (pyramid + self.pooled(coarse.mean((2, 3), keepdim=True))).relu()
        parts = [upsampled(context, 4), self.low(fine)]
        if self.fsted:
            parts.append(self.fsted(fractional_operator(image.float().permute(0, 3, 1, 2)) / 255))
        return (self.decoder(torch.cat(parts, 1)),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return self(image)  # type: ignore[no-any-return]


def _weight(label: SeaLabel) -> float:
    if not label.mask:
        return _TAUGHT_WEIGHT
    return _WATER_WEIGHT if label.mask_note else _WHOLE_WEIGHT


class SceneTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        labels = [x for x in load_masked(data) if x.source not in recipe.leave_out]
        is_taught = recipe.teacher and recipe.classes == 3
        labels = labels + unlabelled(data, recipe) if is_taught else [x for x in labels if x.mask]
        if not any(label.mask for label in labels):
            raise InputError(f"No image in {data} has a mask. See docs/training.md.")
        self.photos = [load_photo(label, round(1.2 * recipe.width)) for label in labels]
        for photo in self.photos:
            regions, partial = photo.view.regions, photo.label.mask_note or not photo.label.mask
            top = regions.max(initial=0, where=regions != UNKNOWN)
            if top >= recipe.classes and not (partial and top == NOT_WATER):
                raise InputError(
                    f"{photo.label.mask} has class {top}. Raise the recipe's `classes`."
                )
        if recipe.teacher and is_taught and not all(label.mask for label in labels):
            fill_regions(self.photos, recipe.teacher)
        sizes = Counter(label.source for label in labels)
        self._odds = np.cumsum([sizes[x.source] ** -0.4 * _weight(x) for x in labels])

    def network(self) -> Network:
        return DeepLab(self.recipe)

    def _view(self, rng: Generator) -> View:
        """A photo, at times with a hazy coast or a ship drawn on its sea-line."""
        view = self.photos[int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))].view
        if rng.random() < 0.35 and (view.state == Column.SEEN).mean() > 0.6:
            view, other = deepcopy(view), self.photos[rng.integers(len(self.photos))].view
            add = hazards.add_coast if rng.random() < 0.65 else hazards.add_ship
            add(view, rng, cv2.resize(other.image, view.regions.shape[::-1]))
        return view

    def sample(self, rng: Generator, index: int) -> Sample:
        """A strip of the input's height, cut from a photo that is stretched as the input is."""
        view = self._view(rng)
        reach, whole = (
            np.array(view.image.shape[1::-1]),
            np.array([self.recipe.width, self.recipe.height]),
        )
        size = np.array([self.recipe.crop or self.recipe.width, self.recipe.height])
        zoom = whole / reach * np.exp(rng.uniform(-0.1, 0.35) + rng.normal(0, 0.08, 2))
        margin = np.minimum(size / zoom, reach) / 2
        centre = rng.uniform(margin, reach - margin + 1e-6)
        turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12 if rng.random() < 0.3 else 2), 1)
        axes = turn[:, :2] * (zoom * (rng.choice([-1, 1]), 1))[:, None]
        warp = np.column_stack([axes, size / 2 - axes @ centre])
        image = cv2.warpAffine(view.image, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        # The loss is taken at half size, which is as fine as the masks are true.
        half = np.column_stack([axes, warp[:, 2] - 0.5]) / 2
        regions = cv2.warpAffine(
            view.regions, half, (size // 2).tolist(), None, cv2.INTER_NEAREST, borderValue=[UNKNOWN]
        )
        image = photographed(image, rng) if rng.random() < 0.6 else image
        return {"image": image, "regions": regions.astype(np.int64)}

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return {"classes": region_loss(upsampled(outputs[0], 2), batch["regions"])}
