"""Whole pictures for the dial finder: real photos and rendered panels, with dials pasted in."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.core.frames import shrunk
from helmsight.evaluation.datasets import GaugeLabel, load_labels
from helmsight.perception.gauge.geometry.finder import PADDING
from helmsight.perception.panel.boxes import overlap
from helmsight.rendering import optics
from helmsight.rendering.dial.design import Dial, random_dial
from helmsight.rendering.dial.lookalikes import LOOKALIKES, lookalike
from helmsight.rendering.dial.marks import disc, fill, project
from helmsight.rendering.lettering import installed_fonts
from helmsight.sources.images import read_image
from helmsight.training.gauge import shots
from helmsight.training.recipe import WithSources, WithTrunk, WithUnlabelled

_SCENES_PER_SPRITE = 4
_SPRITES_IN_PLAY = 1500
_SMALLEST_PX = 15
_MOST_EXTRA_PHOTOS = 400


@dataclass(frozen=True)
class Sprite:
    """A cut-out. Its outline and the boxes (count, 4) of its dials are in shares of its size."""

    image: Image
    outline: Array
    boxes: Array
    aspect: float


class FinderRecipe(WithUnlabelled, WithSources, WithTrunk):
    """The unlabelled photos are backdrops, and must show no dial."""


class PanelMaker:
    def __init__(self, data: Path, recipe: FinderRecipe) -> None:
        self._size, self._seed = recipe.height, recipe.seed
        labels = recipe.kept(load_labels(data, GaugeLabel))
        self._photos: list[tuple[Image, Array]] = []
        self._cut_outs: list[Sprite] = []
        # Masked photos are many near-identical crops of a few gauges.
        for label in [x for n, x in enumerate(labels) if x.mask is None or n % 8 == 0]:
            image = label.read()
            boxes = np.array([d.box or (0, 0, *image.shape[1::-1]) for d in label.dials])
            self._photos.append((image, boxes.reshape(-1, 4)))
            for left, top, right, bottom in boxes.clip(0).astype(int):
                crop, whole = image[top:bottom, left:right], np.array([[0.0, 0, 1, 1]])
                outline = disc((0.5, 0.5), 0.5)
                self._cut_outs.append(Sprite(crop, outline, whole, crop.shape[1] / len(crop)))
        self._backdrops = []
        for paths in recipe.unlabelled_images(data).values():
            for path in paths[:: len(paths) // _MOST_EXTRA_PHOTOS + 1]:
                image = read_image(path)
                self._backdrops.append(shrunk(image, min(1.2 * self._size / len(image), 1)))
        self._rendered = lru_cache(2 * _SPRITES_IN_PLAY + 100)(self._render)

    def _render(self, number: int, is_dial: bool) -> Sprite:
        rng, fonts = np.random.default_rng([self._seed, 1 + is_dial, number]), installed_fonts()
        if is_dial:
            dial: Dial = random_dial(rng, fonts, "corner" if rng.random() < 0.15 else None)
            wants_sub_dial = rng.random() < 0.12
            while wants_sub_dial and dial.sub_dial is None:
                dial = random_dial(rng, fonts, "offset" if rng.random() < 0.4 else "round")
        else:
            kind = rng.choice([*LOOKALIKES, "lamp", "display", "display"])
            dial = lookalike(rng, kind, fonts[rng.integers(len(fonts))])
        size = 400 if is_dial else 256
        shot = shots.random_shot(rng, size, self._backdrops, dial, inset=np.zeros(4))
        image = shots.weathered(shrunk(shot.image, 0.7), rng, self._backdrops, 0.5)
        outline = project(shot.image_from_plane, dial.outline) / size
        boxes = [(0.0, 0, 1, 1)] if is_dial else []
        if dial.sub_dial is not None:
            small = project(shot.image_from_plane, dial.sub_dial) / size
            boxes.append((*small.min(0), *small.max(0)))
        aspect = np.divide(*np.ptp(project(shot.pose.view(), dial.outline), axis=0))
        return Sprite(image, outline, np.reshape(boxes, (-1, 4)), float(aspect))

    def _sprite(self, rng: Generator, index: int, is_dial: bool) -> Sprite:
        if is_dial and self._cut_outs and rng.random() < 0.22:
            return self._cut_outs[rng.integers(len(self._cut_outs))]
        newest = index // (_SCENES_PER_SPRITE if is_dial else 4 * _SCENES_PER_SPRITE)
        return self._rendered(abs(newest - int(rng.integers(_SPRITES_IN_PLAY))), is_dial)

    def make(self, rng: Generator, index: int) -> tuple[Image, Array]:
        """A square picture, and its dials' boxes (count, 4)."""
        size, style = self._size, rng.random()
        visible = np.full(2, size)
        if rng.random() < 0.35:
            visible[rng.integers(2)] *= rng.uniform(0.7, 1)
        if style < 0.25 and self._photos:
            image, found = self._real_view(rng)
        else:
            image, found = self._background(rng), np.zeros((0, 4))
        boxes, taken = [found], [tuple(box) for box in found]
        plan = [False] * rng.integers(7) + [True] * rng.integers(1, 5)
        plan = [True] if style > 0.85 else plan[:2] if style < 0.25 else plan[::-1]
        for is_dial in plan:
            sprite = self._sprite(rng, index, is_dial)
            if style > 0.85:
                cropped = rng.uniform(0, 0.13) * size * np.array([-1, -1, 1, 1])
                box = np.append(np.zeros(2), visible) + cropped + rng.normal(0, 0.05 * size, 4)
            else:
                side = size * np.exp(rng.uniform(np.log(_SMALLEST_PX / size), -0.1))
                side = max(side, 0.45 * size * rng.uniform(1, 2) * (len(sprite.boxes) > 1))
                half = side / 2 * (sprite.aspect * rng.uniform(0.9, 1.1)) ** np.array([0.5, -0.5])
                centre = rng.uniform(np.minimum(half * 0.7, visible / 2), visible - half * 0.5)
                box = np.append(centre - half, centre + half)
            box = box.round().astype(int)
            if not any(overlap(tuple(box), other) for other in taken):
                _paste(image, sprite, box, rng)
                taken.append(tuple(box))
                boxes.append(sprite.boxes * np.tile(box[2:] - box[:2], 2) + np.tile(box[:2], 2))
        image = optics.grade(image, rng, 1.3)
        if rng.random() < 0.35:
            image = optics.soften(image, rng.uniform(0.3 if style > 0.85 else 0.6, 1))
        image[visible[1] :] = image[:, visible[0] :] = PADDING
        every = np.concatenate(boxes)
        clipped = np.clip(every, 0, np.tile(visible, 2))
        shown = np.prod(clipped[:, 2:] - clipped[:, :2], 1) / np.prod(
            every[:, 2:] - every[:, :2], 1
        )
        clipped = clipped[shown > 0.4]
        if rng.random() < 0.25:
            return cv2.transpose(image), clipped[:, [1, 0, 3, 2]]
        return image, clipped

    def _real_view(self, rng: Generator) -> tuple[Image, Array]:
        photo, boxes = self._photos[rng.integers(len(self._photos))]
        zoom = self._size / min(photo.shape[:2]) * np.exp(rng.uniform(-0.9, 0.35))
        small = shrunk(photo, zoom)
        spare = self._size - np.array(small.shape[1::-1])
        shift = (spare * rng.random(2)).round()
        image = self._background(rng)
        move = np.column_stack([np.eye(2), shift])
        cv2.warpAffine(small, move, image.shape[:2], image, 0, cv2.BORDER_TRANSPARENT)
        return image, boxes * zoom + np.tile(shift, 2)

    def _background(self, rng: Generator) -> Image:
        """Part of a photo with no dial in it, or a cabinet of doors and plates, or both."""
        size, style = self._size, rng.random()
        image = optics.flat((size, size), optics.tint(rng, 10, 265, 10))
        if self._backdrops and style < 0.65:
            photo = self._backdrops[rng.integers(len(self._backdrops))]
            side = int(min(photo.shape[:2]) * rng.uniform(0.5, 1))
            top, left = rng.integers(0, np.subtract(photo.shape[:2], side) + 1)
            image = cv2.resize(photo[top : top + side, left : left + side], (size, size))
        for _ in range(rng.integers(10) * (style > 0.5)):
            corner = rng.integers(-size // 4, size, 2)
            far = corner + (size * np.exp(rng.uniform(-3.2, 0, 2))).astype(int)
            colour = optics.tint(rng, 0, 255).tolist()
            cv2.rectangle(
                image, corner.tolist(), far.tolist(), colour, int(rng.choice([-1, -1, 1, 3]))
            )
        return image


def _paste(image: Image, sprite: Sprite, box: Array, rng: Generator) -> None:
    extent = np.maximum(box[2:] - box[:2], 2)
    outline = sprite.outline * extent
    if rng.random() < 0.5:
        depth = rng.normal(0, 0.06, 2) * extent
        fill(image, outline + box[:2] + depth, optics.tint(rng, 0, 170))
    cut_out = cv2.resize(shrunk(sprite.image, extent.max() / len(sprite.image)), extent)
    opacity: Array = np.zeros(extent[::-1], np.uint8)
    fill(opacity, outline - 0.5, [255])
    left, top = np.maximum(box[:2], 0)
    patch = image[top : box[1] + extent[1], left : box[0] + extent[0]]
    part = np.s_[top - box[1] :, left - box[0] :], np.s_[: len(patch), : patch.shape[1]]
    if patch.size:
        shown = opacity[part[0]][part[1]] / np.float32(255)
        patch[:] = optics.blend(patch, cut_out[part[0]][part[1]], shown)
