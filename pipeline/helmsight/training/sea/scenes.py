"""The mix of scenes that the sea-line models learn from."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Image
from helmsight.core.errors import InputError
from helmsight.evaluation.datasets import SeaLabel, load_labels
from helmsight.rendering import optics
from helmsight.training.recipe import WithSources, WithUnlabelled
from helmsight.training.sea import hazards
from helmsight.training.sea.regions import UNKNOWN, WATER
from helmsight.training.sea.teacher import fill_regions
from helmsight.training.sea.view import Column, Framing, Photo, View, load_photo, reframe


class SeaRecipe(WithUnlabelled, WithSources):
    labelled: list[str] = []
    """More labelled folders, relative to the data folder. Missing ones are passed over."""
    teacher: str | None = None
    """A DINOv2 that fills in the missing masks: a name on the Hugging Face hub, or a folder."""


def unlabelled(data: Path, recipe: WithUnlabelled) -> list[SeaLabel]:
    return [
        SeaLabel(image=path, source=folder, kind="mask_only")
        for folder, paths in recipe.unlabelled_images(data).items()
        for path in paths
    ]


class SceneMaker:
    """Draws augmented views from a labelled folder and the recipe's other folders."""

    def __init__(self, data: Path, recipe: SeaRecipe) -> None:
        self.shape = (recipe.height, recipe.width)
        folders = [data, *(data / name for name in recipe.labelled if (data / name).is_dir())]
        labels = recipe.kept(x for folder in folders for x in load_labels(folder, SeaLabel))
        extra = unlabelled(data, recipe)
        labels += extra
        self.photos = [load_photo(label, round(1.9 * recipe.width)) for label in labels]
        self.lined = np.array([len(label.points) >= 3 for label in labels])
        if not self.lined.any():
            raise InputError(f"No image in {data} has a line. Give some labels three `points`.")
        if recipe.teacher:
            fill_regions(self.photos, recipe.teacher)
        # Frames of one video say little more than one of them does.
        sizes = Counter(label.source for label in labels)
        weights = np.array([sizes[label.source] ** -0.5 for label in labels]) * _novelty(
            self.photos
        )
        weights *= [1 if photo.has_line() else 0.55 for photo in self.photos]
        self._any = np.cumsum(weights / weights.sum())
        self._lined = np.cumsum(weights * self.lined / (weights * self.lined).sum())
        land = [photo.view for photo in self.photos if _is_land(photo)]
        for view in land:
            view.regions[view.regions == WATER] = UNKNOWN  # The teacher takes roads for water.
        self.land = [view.image for view in land]
        ships = self.photos[len(labels) - len(extra) :]
        self.textures = [_middle(photo.view.image) for photo in ships] + self.land
        self.textures = self.textures or [photo.view.image for photo in self.photos]

    def make(self, rng: Generator) -> View:
        choice = rng.random()
        if choice < 0.02:
            return View.without_line(hazards.blank(rng, self.shape))
        if choice < 0.05:
            view = hazards.plain_sea(rng, self.shape)
        elif choice < 0.10:
            view = self._looking_away(rng)
        elif choice < 0.11:
            view = self._capsized(rng)
        elif choice < 0.23:
            view = self._spliced(rng)
        else:
            photo = self._pick(rng)
            framing = Framing.random(rng)
            if not photo.has_line():
                framing = replace(framing, line_height=None, bend=0.0)
            view = reframe(photo, framing, self.shape, rng)
        if (view.state == Column.SEEN).any():
            self._add_hazards(view, rng)
        elif (view.state == Column.ROUGH).any():
            self._add_surroundings(view, rng)
        elif rng.random() < 0.1:
            hazards.add_night(view, rng)
        if rng.random() < 0.05:
            hazards.add_border(view, rng)
        view.image = photographed(view.image, rng)
        return view

    def _pick(self, rng: Generator, *, lined: bool = False) -> Photo:
        shares = self._lined if lined else self._any
        return self.photos[int(np.searchsorted(shares, rng.random() * shares[-1], "right"))]

    def _looking_away(self, rng: Generator) -> View:
        """Only the sky or only the water."""
        height = rng.uniform(0.08, 0.3)
        framing = Framing(rng.normal(0, 0.05), 0, rng.choice([-height, 1 + height]), 1.8, 0.8)
        return reframe(self._pick(rng, lined=True), framing, self.shape, rng)

    def _capsized(self, rng: Generator) -> View:
        """An upside-down sea must not pass for a level one."""
        framing = Framing(rng.normal(0, 0.2), 0, rng.uniform(0.25, 0.7), 1.1, 1)
        upright = reframe(self._pick(rng, lined=True), framing, self.shape, rng)
        return View.without_line(upright.image[::-1].copy())

    def _spliced(self, rng: Generator) -> View:
        """One photo's sky or shore over another's water, or over dry land."""
        view = reframe(self._pick(rng, lined=True), Framing.random(rng), self.shape, rng)
        below = np.clip(view.depth() + 0.5, 0, 1)
        if self.land and rng.random() < 0.15:
            ground = self.land[rng.integers(len(self.land))]
            ground = cv2.resize(ground[len(ground) // 2 :], self.shape[::-1])
            return View.without_line(optics.blend(view.image, ground, below))
        donor = reframe(self._pick(rng, lined=True), Framing(0, 0, 0.0, 1.1, 1), self.shape, rng)
        rows = np.maximum(view.depth(), 0) + np.maximum(donor.row, 0).astype(np.float32) + 2
        columns = np.broadcast_to(np.arange(self.shape[1], dtype=np.float32), self.shape).copy()
        water = cv2.remap(donor.image, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        # Water takes most of its colour from the sky above it.
        if below.sum() > 0:
            own = np.array(cv2.mean(view.image, (below > 0).astype(np.uint8))[:3])
            shift = (own - cv2.mean(water)[:3]) * rng.uniform(0.4, 1)
            water = cv2.transform(water, np.column_stack([np.eye(3), shift]))
        view.image = optics.blend(view.image, water, below)
        view.regions[below > 0.5] = UNKNOWN
        view.regions[(below > 0.5) & (view.depth() < 10)] = WATER
        return view

    def _texture(self, rng: Generator) -> Image:
        texture = self.textures[rng.integers(len(self.textures))]
        texture = cv2.resize(texture, self.shape[::-1])
        return np.roll(texture, rng.integers(0, self.shape), (0, 1))

    def _add_hazards(self, view: View, rng: Generator) -> None:
        if rng.random() < 0.25 and (view.open_sea != 0).any():
            hazards.add_coast(view, rng, self._texture(rng))
        if rng.random() < 0.12 and (view.open_sea == 0).any():
            hazards.add_calm(view, rng)
        if rng.random() < 0.22:
            hazards.add_ship(view, rng, self._texture(rng))
        self._add_surroundings(view, rng)

    def _add_surroundings(self, view: View, rng: Generator) -> None:
        """The hazards that need no exact line."""
        if rng.random() < 0.18:
            hazards.add_structure(view, rng, self._texture(rng))
        weather = rng.random()
        if weather < 0.11:
            hazards.add_fog(view, rng, dense=weather < 0.025)
        elif weather < 0.24:
            hazards.add_night(view, rng)


def _novelty(photos: list[Photo]) -> list[float]:
    """Lower for a photo with many look-alikes."""
    thumbs = np.array(
        [cv2.resize(p.view.image, (4, 4), interpolation=cv2.INTER_AREA).ravel() for p in photos],
        np.float32,
    )
    return [float((np.abs(thumbs - thumb).mean(1) < 12).sum() ** -0.3) for thumb in thumbs]


def _is_land(photo: Photo) -> bool:
    """No line, no mask that shows water, and busier than any sky or sea."""
    if photo.label.kind != "none" or photo.label.mask is not None:
        return False
    return bool(cv2.Laplacian(photo.view.image, cv2.CV_32F).std() > 45)


def _middle(image: Image) -> Image:
    """Where a ship photo has its ship."""
    height, width = image.shape[:2]
    return image[height * 3 // 10 : height * 7 // 10 + 1, width // 5 : width * 4 // 5 + 1]


def photographed(image: Image, rng: Generator) -> Image:
    if rng.random() < 0.08:
        image = optics.glare(image, rng, rng.uniform(0.03, 0.2))
    if rng.random() < 0.85:
        image = optics.grade(image, rng)
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.35:
        image = optics.add_noise(image, rng, rng.uniform(1, 6))
    if rng.random() < 0.15:
        image = optics.compress(image, int(rng.integers(35, 90)))
    return image
