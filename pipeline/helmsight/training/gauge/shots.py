"""Rendered photographs of dials, with everything that is known about them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import GaugeLabel
from helmsight.perception.gauge.geometry.maps import MARGIN
from helmsight.rendering import optics
from helmsight.rendering.dial import hazards
from helmsight.rendering.dial.design import Dial, random_dial
from helmsight.rendering.dial.marks import fill, polar
from helmsight.rendering.dial.needles import is_coloured
from helmsight.rendering.dial.shot import Pose, paint_dial
from helmsight.rendering.lettering import installed_fonts


@dataclass(frozen=True)
class Shot:
    image: Image
    dial: Dial
    pose: Pose
    needle_rad: float | None
    image_from_plane: Array
    rival_rad: float | None = None
    """Of a drag pointer that nothing tells from the needle."""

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
    image, rival_rad = backdrop(rng, size, backdrops), None
    if dial.scales:
        colour = dial.needle.parts[0].colour
        if rng.random() < (0.06 if is_coloured(colour) else 0.35 if colour.mean() > 128 else 0.17):
            dial, drag_rad = _with_drag_pointer(rng, dial, needle_rad)
            rival_rad = drag_rad if is_coloured(colour) else None
    paint_dial(image, dial, needle_rad, pose, homography)
    return Shot(image, dial, pose, needle_rad, homography, rival_rad)


def _with_drag_pointer(rng: Generator, dial: Dial, needle_rad: float | None) -> tuple[Dial, float]:
    angle_rad = rng.uniform(*np.sort(dial.scales[0].angles_rad[[0, -1]]))
    if needle_rad is not None and rng.random() < 0.15:
        angle_rad = needle_rad + rng.normal(0, 0.15)
    marks, layer = hazards.drag_pointer(rng, angle_rad), rng.random()
    if layer < 0.3:
        return replace(dial, under=dial.under + marks), angle_rad
    return replace(dial, over=marks + dial.over if layer < 0.7 else dial.over + marks), angle_rad


def spoil(
    image: Image,
    rng: Generator,
    image_from_plane: Array,
    needle_rad: float | None,
    backdrops: list[Image],
    odds: float = 0.15,
) -> Array:
    """Paint each hazard with those odds. Returns how well each pixel is hidden, from 0 to 1."""
    odds *= 2 if rng.random() < 0.4 else 0.4  # Two at once are the hard cases.
    marks = hazards.liquid(rng) if rng.random() < odds * 0.7 else []
    for hazard, most in ((hazards.tape, 3), (hazards.streak, 1), (hazards.cable, 1)):
        for _ in range(rng.integers(1, most + 1) * (rng.random() < odds)):
            marks += hazard(rng, rng.uniform(0, 2 * np.pi))
    for mark in marks:
        mark.paint(image, image_from_plane)
    cover, centre = rng.random() / odds, rng.normal(0, 0.55, 2)
    if needle_rad is not None and rng.random() < 0.7:
        centre = polar(needle_rad, rng.uniform(0.4, 1.05)) + rng.normal(0, 0.06, 2)
    if cover < 1.2:
        return hazards.glare(image, rng, image_from_plane, centre)
    if cover < 2:
        cloth = optics.soften(backdrop(rng, len(image), backdrops), 0.1)
        cloth = optics.flat(image.shape, rng.uniform(0, 255, 3)) if rng.random() < 0.3 else cloth
        return hazards.rag(image, rng, image_from_plane, centre, cloth)
    return np.zeros(image.shape[:2], np.float32)


def _needle_rad(rng: Generator, dial: Dial) -> float | None:
    low, high = dial.scales[0].values[[0, -1]]
    state = rng.random()
    share = rng.random()
    if state < 0.16:
        share = rng.normal(0, 0.005)
    elif state < 0.21:
        share = rng.choice([-rng.uniform(0, 0.12), 1 + rng.uniform(0, 0.12)])
    return None if state > 0.975 else dial.angle_of(low + share * (high - low))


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
    if rng.random() < 0.06:
        image = optics.streak(image, rng)
    if rng.random() < 0.12:
        image = optics.grime(image, rng)
    image = optics.grade(image, rng)
    focus = rng.random()
    if focus < 0.45:
        image = optics.soften(image, rng.uniform(coarsest, 1))
    elif focus < 0.49:
        image = cv2.GaussianBlur(image, (0, 0), size * rng.uniform(0.004, 0.012))
    elif focus < 0.53:
        image = optics.shake(image, rng, size * rng.uniform(0.01, 0.03))
    elif focus < 0.68:
        image = cv2.addWeighted(image, 1.7, cv2.GaussianBlur(image, (5, 5), 0), -0.7, 0)
    if rng.random() < 0.5:
        image = optics.add_noise(image, rng, rng.uniform(1, 7))
    if rng.random() < 0.5:
        image = optics.compress(image, int(rng.integers(25, 90)))
    return image
