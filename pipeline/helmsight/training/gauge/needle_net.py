"""A tiny net that finds the needle on an unrolled face."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import GaugeLabel, load_labels
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.video.needle import COLUMNS, unrolled, unrolling
from helmsight.rendering import optics
from helmsight.rendering.dial.marks import polar, project
from helmsight.training.gauge import shots
from helmsight.training.layers import conv_block, planes
from helmsight.training.losses import quality_focal
from helmsight.training.recipe import WithSources
from helmsight.training.task import Batch, Network, Sample, TrainingTask

REUSE = 8
REUSE_WINDOW = 2000
_SIZE = 256
_WRAP = 24  # Columns copied from each end to the other, since the band is a ring.


class NeedleNet(Network):
    output_names = ("heat",)

    def __init__(self, height: int, width: int, channels: list[int]) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        one, two, three = channels
        self.local = nn.Sequential(
            conv_block(3, one, 4, stride=2),
            conv_block(one, two, stride=2),
            conv_block(two, two),
            nn.Conv2d(two, three, (height // 4, 3), padding=(0, 1), bias=False),
            nn.BatchNorm2d(three),
            nn.ReLU(inplace=True),
        )
        self.compare = nn.Sequential(
            conv_block(3 * three, three, 1),
            nn.Conv2d(three, three, (1, 3), padding=(0, 1)),
            nn.ReLU(inplace=True),
            nn.Conv2d(three, 4, 1),
        )

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Logits (batch, width) that the needle crosses the scale in each column."""
        ring = planes(image)
        ring = torch.cat([ring[..., -_WRAP:], ring, ring[..., :_WRAP]], 3)
        here = self.local(ring)[..., _WRAP // 4 : -_WRAP // 4]
        # A tail is told by the needle opposite, and a drag pointer by a likelier needle anywhere.
        opposite = torch.cat(here.chunk(2, 3)[::-1], 3)
        anywhere = here.amax(3, keepdim=True).expand_as(here)
        logits = self.compare(torch.cat([here, opposite, anywhere], 1))
        return (logits[:, :, 0].transpose(1, 2).flatten(1) - 4.0,)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[0].sigmoid(),)


class NeedleRecipe(WithSources):
    channels: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]


class NeedleTask(TrainingTask[NeedleRecipe]):
    recipe_type = NeedleRecipe

    def __init__(self, recipe: NeedleRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.backdrops = shots.load_backdrops(recipe.kept(load_labels(data, GaugeLabel)))
        self._rendered = lru_cache(REUSE_WINDOW + 100)(self._render)

    @staticmethod
    def build(recipe: NeedleRecipe) -> Network:
        return NeedleNet(recipe.height, recipe.width, recipe.channels)

    def _render(self, number: int) -> tuple[Image, Array, float | None]:
        """A dial, its unrolling by a slightly wrong face, and the needle's angle on that face."""
        rng = np.random.default_rng([self.recipe.seed, 1, number])
        shot = shots.random_shot(rng, 2 * _SIZE, self.backdrops)
        view = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]) @ shot.image_from_plane
        pivot = project(view, rng.normal(0, 0.015, 2))
        back = np.linalg.inv(view) @ np.array([[1, 0, pivot[0]], [0, 1, pivot[1]], [0, 0, 1]])
        stretch = (np.eye(2) + rng.normal(0, 0.02, (2, 2))) @ back[:2, :2] / back[2, 2]
        face = Face(pivot, stretch, back[2, :2] / back[2, 2], 0)
        crossing, angle = shot.crossing(), None
        if crossing is not None:
            angle = float(face.polar(project(view, crossing[None]))[0][0])
        return cv2.resize(shot.image, (_SIZE, _SIZE)), unrolling(face), angle

    def sample(self, rng: Generator, index: int) -> Sample:
        delay = int(rng.integers(REUSE_WINDOW)) if index % REUSE else 0
        image, places, angle = self._rendered(abs(index // REUSE - delay))
        band = unrolled(shots.weathered(image, rng, self.backdrops, 0.3), places)
        heat = np.zeros(COLUMNS)
        if angle is not None:
            apart = polar(np.arange(COLUMNS) * 2 * np.pi / COLUMNS) - polar(angle)
            heat = np.exp(-0.5 * np.square(apart / 0.03).sum(1))
        if rng.random() < 0.05:
            # Something in front of the dial hides a sector.
            start, width = rng.integers(COLUMNS), rng.integers(20, COLUMNS // 2)
            band[:, start : start + width] = optics.tint(rng, 0, 255, 20)
            heat[start : start + width] = 0
        turn, way = rng.integers(COLUMNS), rng.choice([-1, 1])
        return {
            "image": np.roll(band[:, ::way], turn, 1),
            "heat": np.roll(heat[::way], turn).astype(np.float32),
        }

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return {"heat": quality_focal(outputs[0], batch["heat"]).sum(1).mean()}
