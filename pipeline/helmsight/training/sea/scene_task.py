"""What the scene net learns from, and by which loss."""

from collections import Counter
from copy import deepcopy
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, PositiveInt
from torch import Tensor

from helmsight.core.errors import InputError
from helmsight.core.records.maps import UNKNOWN
from helmsight.evaluation.datasets import SeaLabel, load_masked
from helmsight.training.layers import upsampled
from helmsight.training.recipe import WithSources
from helmsight.training.sea import hazards
from helmsight.training.sea.deeplab import DeepLab
from helmsight.training.sea.regions import LAND, NOT_WATER, SKY, region_loss
from helmsight.training.sea.scenes import photographed, unlabelled
from helmsight.training.sea.view import Column, View, load_photo
from helmsight.training.task import Batch, Network, Sample
from helmsight.training.teaching import TaughtRecipe, TaughtTask

# Of a source whose masks give every class, or only the water; of one with lines; and of the rest.
_LABEL_WEIGHTS = np.array([1.0, 0.3, 0.1, 0.0])
_TAUGHT_WEIGHTS = np.array([1.0, 0.35, 0.45, 0.45])
_LABEL_SHARE = 0.5  # Of a pupil's target, beside the teacher's own answer.


def _detail(label: SeaLabel) -> int:
    """Its place among the weights above."""
    if label.mask:
        return 1 if label.water_only else 0
    return 2 if label.points else 3


class SceneRecipe(TaughtRecipe, WithSources):
    channels: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]
    """Of each atrous branch, of the fine features and FSTED, and of the decoder."""
    classes: Annotated[int, Field(ge=2, le=255)] = 3
    guided: bool = True
    """With the FSTED module."""
    crop: PositiveInt | None = None
    """The width of a sample, where it is less than the input's."""


class SceneNetTask(TaughtTask[SceneRecipe]):
    recipe_type = SceneRecipe

    def __init__(self, recipe: SceneRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.maps = recipe.classes
        labels = recipe.kept(load_masked(data))
        is_taught = recipe.teacher and recipe.classes == 3
        labels = labels + unlabelled(data, recipe) if is_taught else [x for x in labels if x.mask]
        if not any(label.mask for label in labels):
            raise InputError(f"No image in {data} has a mask. See docs/training.md.")
        self.photos = [load_photo(label, round(1.2 * recipe.width)) for label in labels]
        for photo in self.photos:
            regions, partial = photo.view.regions, photo.label.water_only or not photo.label.mask
            top = regions.max(initial=0, where=regions != UNKNOWN)
            if top >= recipe.classes and not (partial and top == NOT_WATER):
                raise InputError(
                    f"{photo.label.mask} has class {top}. Raise the recipe's `classes`."
                )
        sizes = Counter(label.source for label in labels)
        shares = np.array([sizes[label.source] ** -0.4 for label in labels])
        details = [_detail(label) for label in labels]
        self._odds = [np.cumsum(shares * own[details]) for own in (_LABEL_WEIGHTS, _TAUGHT_WEIGHTS)]

    @staticmethod
    def build(recipe: SceneRecipe) -> Network:
        return DeepLab(
            recipe.height, recipe.width, recipe.channels, recipe.classes, guided=recipe.guided
        )

    def _view(self, rng: Generator) -> View:
        """A photo, at times with a coast, a ship, a hull, reflections or fog drawn on it."""
        odds = self._odds[self.teacher is not None]
        view = self.photos[int(np.searchsorted(odds, rng.random() * odds[-1], "right"))].view
        if rng.random() < 0.55 or self.recipe.classes != 3:
            return view
        view, other = deepcopy(view), self.photos[rng.integers(len(self.photos))].view
        texture = cv2.resize(other.image, view.regions.shape[::-1])
        if (view.state == Column.SEEN).mean() > 0.5:
            if rng.random() < 0.35:
                (hazards.add_coast if rng.random() < 0.6 else hazards.add_ship)(view, rng, texture)
            if rng.random() < 0.25:
                hazards.add_calm(view, rng)
            if rng.random() < 0.35:
                hazards.add_fog(view, rng, dense=False)
        if rng.random() < 0.2:
            hazards.add_structure(view, rng, texture)
        if rng.random() < 0.08:
            hazards.add_night(view, rng)
        return view

    def sample(self, rng: Generator, index: int) -> Sample:
        """A strip of the input's height, cut from a photo that is stretched as the input is."""
        view, recipe = self._view(rng), self.recipe
        reach, whole = np.array(view.image.shape[1::-1]), np.array([recipe.width, recipe.height])
        size = np.array([recipe.crop or recipe.width, recipe.height])
        zoom = whole / reach * np.exp(rng.uniform(-0.1, 0.4) + rng.normal(0, 0.1, 2))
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
        return {"image": image, "regions": regions}

    def targets(self, batch: Batch, taught: Tensor | None) -> Tensor:
        """Class numbers. With a teacher, its chances, drawn towards what the labels allow."""
        regions = batch["regions"].long()
        if taught is None:
            return regions
        allowed = torch.eye(UNKNOWN + 1, self.maps, device=regions.device)
        allowed[UNKNOWN] = 1
        if self.maps == NOT_WATER:
            allowed[NOT_WATER, LAND] = allowed[NOT_WATER, SKY] = 1
        within = (taught + 50 * allowed[regions].permute(0, 3, 1, 2)).softmax(1)
        return taught.softmax(1).lerp(within, _LABEL_SHARE)

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        targets = batch["targets"]
        logits = upsampled(outputs[0], targets.shape[-1] // outputs[0].shape[-1])
        if self.teacher:
            return {"classes": -(targets * logits.log_softmax(1)).sum(1).mean()}
        return {"classes": region_loss(logits, targets)}
