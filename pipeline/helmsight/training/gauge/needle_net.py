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
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.video.needle import COLUMNS, unrolled, unrolling
from helmsight.rendering.dial.marks import polar, project
from helmsight.training.gauge import shots
from helmsight.training.gauge.photos import DialRecipe, read_dials
from helmsight.training.layers import conv_block, planes
from helmsight.training.losses import quality_focal
from helmsight.training.task import Batch, Network, Sample, TrainingTask

_BANDS_PER_DIAL = 3  # Rendering costs more than spoiling does.
_LEAST_SHOWN = 0.3  # Of the outer half of a needle.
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


class NeedleRecipe(DialRecipe):
    channels: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]
    read_share: Annotated[float, Field(ge=0, le=1)] = 0
    """Of the samples: photos that the shipped models read. The rest are rendered."""


class NeedleTask(TrainingTask[NeedleRecipe]):
    recipe_type = NeedleRecipe

    def __init__(self, recipe: NeedleRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        labels = recipe.labels(data)
        self.backdrops = shots.load_backdrops(labels)
        self.read = read_dials(labels) if recipe.read_share else []
        self._rendered = lru_cache(1)(self._render)

    @staticmethod
    def build(recipe: NeedleRecipe) -> Network:
        return NeedleNet(recipe.height, recipe.width, recipe.channels)

    def _render(self, number: int) -> shots.Shot:
        rng = np.random.default_rng([self.recipe.seed, 1, number])
        return shots.random_shot(rng, 2 * _SIZE, self.backdrops)

    def _spoiled(self, rng: Generator, index: int) -> tuple[Image, Array, Array, list[Array]]:
        """What `ReadDial.spoiled` gives, and where needles cross the scale on the dial's plane."""
        if self.read and rng.random() < self.recipe.read_share:
            dial = self.read[rng.integers(len(self.read))]
            return *dial.spoiled(rng, self.backdrops), [polar(dial.needle_rad)]
        shot = self._rendered(index // _BANDS_PER_DIAL)
        view = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]) @ shot.image_from_plane
        image = cv2.resize(shot.image, (_SIZE, _SIZE))
        hidden = shots.spoil(image, rng, view, shot.needle_rad, self.backdrops)
        tips = [shot.crossing(), None if shot.rival_rad is None else polar(shot.rival_rad)]
        return image, view, hidden, [tip for tip in tips if tip is not None]

    def sample(self, rng: Generator, index: int) -> Sample:
        image, view, hidden, tips = self._spoiled(rng, index)
        # The face that a video's reader holds is slightly wrong.
        pivot = project(view, rng.normal(0, 0.015, 2))
        back = np.linalg.inv(view) @ np.array([[1, 0, pivot[0]], [0, 1, pivot[1]], [0, 0, 1]])
        stretch = (np.eye(2) + rng.normal(0, 0.02, (2, 2))) @ back[:2, :2] / back[2, 2]
        face = Face(pivot, stretch, back[2, :2] / back[2, 2], 0)
        band = unrolled(shots.weathered(image, rng, self.backdrops, 0.3), unrolling(face))
        heat, columns = np.zeros(COLUMNS), polar(np.arange(COLUMNS) * 2 * np.pi / COLUMNS)
        for tip in tips:
            outer = project(view, np.outer(np.linspace(0.5, 1, 12), tip))
            x, y = outer.clip(0, len(image) - 1).astype(int).T
            if (hidden[y, x] < 0.8).mean() > _LEAST_SHOWN:
                apart = columns - polar(face.polar(outer[-1:])[0])
                heat = np.maximum(heat, np.exp(-0.5 * np.square(apart / 0.03).sum(1)))
        turn, way = rng.integers(COLUMNS), rng.choice([-1, 1])
        return {
            "image": np.roll(band[:, ::way], turn, 1),
            "heat": np.roll(heat[::way], turn).astype(np.float32),
        }

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return {"heat": quality_focal(outputs[0], batch["heat"]).sum(1).mean()}
