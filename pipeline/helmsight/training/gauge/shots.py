"""Rendered photographs of dials, with everything that is known about them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import GaugeLabel
from helmsight.perception.gauge.geometry.maps import MARGIN
from helmsight.rendering import optics
from helmsight.rendering.dial.design import Dial, random_dial
from helmsight.rendering.dial.marks import fill, polar
from helmsight.rendering.dial.shot import Pose, paint_dial
from helmsight.rendering.lettering import installed_fonts


@dataclass(frozen=True)
class Shot:
    image: Image
    dial: Dial
    pose: Pose
    needle_rad: float | None
    image_from_plane: Array

    def crossing(self) -> Array | None:
        """Where, on the dial's plane, the needle appears to cross the scale."""
        if self.needle_rad is None:
            return None
        lift = self.pose.parallax()
        length = np.sqrt(1 - lift @ lift) - lift @ polar(self.needle_rad)
        return np.asarray(lift + polar(self.needle_rad, length))


def random_shot(
    rng: Generator,
    size: int,
    backdrops: list[Image],
    dial: Dial | None = None,
    inset: Array | None = None,
) -> Shot:
    """A clean, square picture of a dial, in a roughly drawn box unless its `inset` is given."""
    dial = dial or random_dial(rng, installed_fonts())
    pose = Pose(
        tilt_rad=rng.uniform(0, 0.92) if rng.random() < 0.4 else abs(rng.normal(0, 0.17)),
        tilt_axis_rad=rng.uniform(0, 2 * np.pi),
        turn_rad=rng.uniform(-np.pi, np.pi) if rng.random() < 0.2 else rng.normal(0, 0.12),
        distance=rng.uniform(4, 14),
        needle_lift=rng.uniform(0, 0.07),
        shadow=rng.uniform(0.08, 0.45) * (rng.random() < 0.5),
        shadow_offset=rng.normal(0, 0.045, 2),
    )
    if inset is None:
        inset = MARGIN / (1 + 2 * MARGIN) + rng.normal(0, 0.02, 4)
        if rng.random() < 0.25:
            inset += rng.uniform(-0.09, 0.1) + rng.normal(0, 0.02, 4)
    homography = pose.homography(dial, size * np.append(inset[:2], 1 - inset[2:]))
    needle_rad = _needle_rad(rng, dial) if dial.scales else None
    image = backdrop(rng, size, backdrops)
    paint_dial(image, dial, needle_rad, pose, homography)
    return Shot(image, dial, pose, needle_rad, homography)


def _needle_rad(rng: Generator, dial: Dial) -> float | None:
    low, high = dial.scales[0].values[[0, -1]]
    state = rng.random()
    share = rng.random()
    if state < 0.16:
        share = rng.normal(0, 0.005)
    elif state < 0.21:
        share = rng.choice([-rng.uniform(0, 0.12), 1 + rng.uniform(0, 0.12)])
    return None if state > 0.96 else dial.angle_of(low + share * (high - low))


def load_backdrops(labels: list[GaugeLabel]) -> list[Image]:
    return [label.read() for label in labels if label.mask is None]


def backdrop(rng: Generator, size: int, photos: list[Image]) -> Image:
    if not photos or rng.random() < 0.3:
        return optics.flat((size, size), optics.tint(rng, 0, 280, 12))
    photo = photos[rng.integers(len(photos))]
    side = max(1, int(min(photo.shape[:2]) * rng.uniform(0.12, 0.4)))
    top, left = rng.integers(0, np.subtract(photo.shape[:2], side) + 1)
    return cv2.resize(photo[top : top + side, left : left + side], (size, size))


def weathered(image: Image, rng: Generator, backdrops: list[Image], coarsest: float) -> Image:
    """Uneven light, reflections in the glass, and the camera's faults.

    `coarsest` is the least share of the picture's resolution that may be left.
    """
    size = len(image)
    if rng.random() < 0.7:
        shade = np.clip(0.3 + 0.3 * optics.smooth_field(rng, image.shape, 3, 3), 0, 1)
        image = optics.blend(image, np.zeros(3), shade * rng.uniform(0, 0.7))
    for colour, odds in ((0, 0.25), (255, 0.2)):
        if rng.random() < odds:
            patch: Array = np.zeros((size // 2, size // 2), np.uint8)
            if rng.random() < 0.5:
                fill(patch, rng.uniform(-0.3, 1.3, (4, 2)) * len(patch), [255])
            else:
                centre = (rng.normal(0.5, 0.09, 2) * len(patch)).astype(int).tolist()
                patch[:] = 255
                cv2.circle(patch, centre, int(len(patch) * rng.uniform(0.33, 0.45)), 0, -1)
            patch = cv2.resize(cv2.blur(patch, [int(rng.integers(1, 9))] * 2), (size, size))
            opacity = patch * np.float32(rng.uniform(0.1, 0.5) / 255)
            image = optics.blend(image, np.full(3, colour), opacity)
    if rng.random() < 0.35:
        share = rng.uniform(0.05, 0.5)
        mirrored = cv2.blur(backdrop(rng, size, backdrops), (5, 5))
        image = cv2.addWeighted(image, 1 - share, mirrored, share, 0)
    if rng.random() < 0.2:
        image = optics.glare(image, rng, rng.uniform(0.02, 0.13))
    if rng.random() < 0.1:
        image = optics.streak(image, rng)
    image = optics.grade(image, rng)
    if rng.random() < 0.5:
        image = optics.soften(image, rng.uniform(coarsest, 1))
    elif rng.random() < 0.3:
        image = cv2.addWeighted(image, 1.7, cv2.GaussianBlur(image, (5, 5), 0), -0.7, 0)
    if rng.random() < 0.5:
        image = optics.add_noise(image, rng, rng.uniform(1, 7))
    if rng.random() < 0.5:
        image = optics.compress(image, int(rng.integers(25, 90)))
    return image
