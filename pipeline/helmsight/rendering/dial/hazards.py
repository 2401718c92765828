"""What gets between a camera and a needle, or passes for one. Places are on the dial's plane."""

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.rendering import optics
from helmsight.rendering.dial.marks import Mark, Shape, disc, fill, polar, project, rectangle
from helmsight.rendering.dial.needles import random_needle, random_red

_OTHER_MARKERS = np.array([[30, 140, 250], [40, 210, 240], [60, 160, 40], [200, 90, 30]], float)
_COARSE = 4  # Pixels to one sample of a soft-edged cover.


def _strip(path: Array, width: Array | float) -> Array:
    """The outline of a line (points, 2)."""
    along = np.gradient(path, axis=0)
    across = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None] * np.reshape(width, (-1, 1)) / 2
    return np.concatenate([path + across, (path - across)[::-1]])


def _marker_colour(rng: Generator) -> Array:
    return random_red(rng) if rng.random() < 0.85 else np.asarray(rng.choice(_OTHER_MARKERS))


def drag_pointer(rng: Generator, angle_rad: float) -> list[Mark]:
    """It marks a limit, or the highest value so far."""
    colour, length = _marker_colour(rng), rng.uniform(0.8, 1.12)
    if rng.random() < 0.6:
        return random_needle(rng, colour, length).at(angle_rad, rng.normal(0, 0.015, 2))
    path = polar(angle_rad, np.array([rng.uniform(-0.25, 0.1), length]))
    return [
        Shape(_strip(path, rng.uniform(0.015, 0.08) * np.array([1, rng.uniform(0.1, 1.1)])), colour)
    ]


def tape(rng: Generator, angle_rad: float) -> list[Mark]:
    """A limit that is stuck or painted on the glass."""
    radii = np.linspace(rng.uniform(0.12, 0.85), rng.uniform(0.95, 1.25), 4)
    path = polar(angle_rad, radii) + rng.normal(0, 0.03, 2) + rng.normal(0, 0.006, (4, 2))
    path += np.outer(radii - 1, rng.normal(0, 0.07, 2))
    widths = rng.uniform(0.015, 0.1) * rng.uniform(0.8, 1.2, 4)
    return [Shape(_strip(path, widths), _marker_colour(rng), min(rng.uniform(0.5, 2), 1))]


def cable(rng: Generator, angle_rad: float) -> list[Mark]:
    """It comes from outside the picture, most often over the hub."""
    reach = np.linspace(3, -3 if rng.random() < 0.8 else rng.uniform(-1, 0.3), 24)
    aside = rng.normal(0, 0.03 if rng.random() < 0.65 else 0.4)
    sag = rng.normal(0, 0.12) * (rng.random() < 0.5) * reach**2
    path = polar(angle_rad, reach) + polar(angle_rad + np.pi / 2, aside + sag)
    width, style = np.exp(rng.uniform(-4.3, -2.1)), rng.random()
    colour = optics.tint(rng, 0, 60 if style < 0.8 else 255)
    colour = rng.uniform(0, 255, 3) if style < 0.15 else colour
    marks: list[Mark] = [
        Shape(_strip(path + rng.normal(0, 0.06, 2), width), np.zeros(3), rng.uniform(0.1, 0.4)),
        Shape(_strip(path, width), colour),
        Shape(_strip(path + width / 6, width / 4), colour * 0.7 + 60),
    ]
    return marks[rng.choice([0, 1, 1]) : rng.choice([2, 2, 3])]


def streak(rng: Generator, angle_rad: float) -> list[Mark]:
    """A strip light in the glass, often along a radius."""
    first = rng.uniform(-0.15, 0.35) if rng.random() < 0.6 else rng.uniform(-1.4, 0)
    aside = rng.normal(0, 0.015 if rng.random() < 0.6 else 0.35)
    path = polar(angle_rad, np.array([first, rng.uniform(0.85, 1.4)]))
    path += polar(angle_rad + np.pi / 2, aside)
    width, white = np.exp(rng.uniform(-4.2, -2.4)), optics.tint(rng, 245, 280, 3)
    halo = [Shape(_strip(path, width * spread), white, 0.25) for spread in (2.6, 1.7)]
    core = Shape(_strip(path, width), white, min(rng.uniform(0.55, 1.6), 1))
    return [*halo[: 2 * rng.integers(2)], core]


def liquid(rng: Generator) -> list[Mark]:
    """The surface of the glycerine that damps the needle, and the air above it."""
    level, lean = rng.uniform(-0.85, -0.3), rng.normal(0, 0.06)
    half = np.sqrt(1.15**2 - level**2)
    rim = disc((0, 0), 1.15)
    air = np.column_stack([rim[:, 0].clip(-half, half), np.minimum(rim[:, 1], level)])
    shear = np.array([[1, lean], [0, 1]])
    return [
        Shape(air @ shear, optics.tint(rng, 60, 255), rng.uniform(0.05, 0.4)),
        *(
            Shape(rectangle((0, level + y), half, rng.uniform(0.004, 0.02)) @ shear, grey, 0.6)
            for y, grey in ((0, optics.tint(rng, 20, 140)), (0.025, optics.tint(rng, 150, 255)))
        ),
    ]


def glare(image: Image, rng: Generator, image_from_plane: Array, centre: Array) -> Array:
    """Burn a spot into the picture. Returns how well it hides each pixel, from 0 to 1."""
    size = np.array(image.shape[1::-1])
    grid = np.stack(np.meshgrid(*(np.arange(side // _COARSE) for side in size)), -1)
    offsets = project(np.linalg.inv(image_from_plane), (grid + 0.5) * _COARSE) - centre
    turn = rng.uniform(0, np.pi)
    axes = polar(turn + np.array([0, np.pi / 2]), np.exp(rng.normal(0, 0.2, 2)))
    distance = np.square(offsets @ axes.T / rng.uniform(0.15, 0.55)).sum(-1)
    spot = np.exp(-(np.minimum(distance, 9) ** rng.uniform(0.8, 1.8))) * rng.uniform(0.9, 2.6)
    opacity: Array = cv2.resize(np.minimum(spot, 1).astype(np.float32), size.tolist())
    image[:] = optics.blend(image, optics.tint(rng, 250, 290, 3), opacity)
    return opacity


def rag(
    image: Image, rng: Generator, image_from_plane: Array, centre: Array, cloth: Image
) -> Array:
    """Hang part of `cloth` before the dial. Returns what `glare` does."""
    corners = int(rng.integers(4, 14))
    angles = (np.arange(corners) + rng.random(corners) * 0.7) * 2 * np.pi / corners
    radii = rng.uniform(0.22, 0.85) * rng.uniform(0.7, 1.2, corners)
    outline = polar(angles + rng.uniform(0, 7), radii) + centre
    shape: Array = np.zeros(image.shape[:2], np.uint8)
    fill(shape, project(image_from_plane, outline), [255])
    opacity: Array = cv2.blur(shape, [int(rng.integers(1, 8))] * 2) / np.float32(255)
    folds = (0.25 * optics.smooth_field(rng, image.shape, *rng.integers(4, 24, 2)) + 0.1).clip(0, 1)
    image[:] = optics.blend(image, optics.blend(cloth, np.zeros(3), folds * rng.random()), opacity)
    return opacity
