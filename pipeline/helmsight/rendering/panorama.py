"""A sea with a ship and a coast, as a picture of bearing against elevation."""

from functools import cache

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.rendering import optics
from helmsight.rendering.dial.marks import fill

PX_PER_DEG = 16
HALF_WIDTH_DEG, HALF_HEIGHT_DEG = 80, 50
HEIGHT_M = 2.0
DIP_DEG = 1.76 / 60 * HEIGHT_M**0.5

_SHAPE = (2 * HALF_HEIGHT_DEG * PX_PER_DEG, 2 * HALF_WIDTH_DEG * PX_PER_DEG)


def place(bearing_deg: Array, elevation_deg: Array) -> tuple[Array, Array]:
    """The panorama's x and y."""
    x = (bearing_deg + HALF_WIDTH_DEG) * PX_PER_DEG - 0.5
    return x, (HALF_HEIGHT_DEG - DIP_DEG - elevation_deg) * PX_PER_DEG - 0.5


@cache
def panorama() -> Image:
    """The horizon lies between the two middle rows."""
    rng = np.random.default_rng(7)
    rows = _SHAPE[0] // 2
    bearing = np.radians(
        (np.arange(_SHAPE[1], dtype=np.float32) + 0.5) / PX_PER_DEG - HALF_WIDTH_DEG
    )
    angle = np.radians((np.arange(rows, dtype=np.float32)[:, None] + 0.5) / PX_PER_DEG)
    noise = optics.smooth_field(rng, (512, 512), 128, 128)

    def layer(distance: Array, wavelength: float, stretch: float = 1) -> Array:
        """Noise on a level plane, `distance` away along each ray."""
        cells = distance * np.float32(4 / wavelength)
        x, y = (256 + cells * np.sin(bearing) / stretch) % 511, cells * np.cos(bearing) % 511
        return cv2.remap(noise, x, y, cv2.INTER_LINEAR)

    sky = _gradient(angle / 0.55, (232, 218, 205), (205, 150, 95))
    overhead = 1 / np.tan(angle + np.float32(0.05))
    clouds = sum(layer(overhead, 1.1 / 2**octave) * 0.55**octave for octave in range(5))
    cover = np.clip(0.5 * clouds - 0.1, 0, 0.9) * np.minimum(angle * 9, 1)
    sky = optics.blend(sky, np.array([246, 244, 242]), cover)[::-1]

    distance = HEIGHT_M / np.tan(angle)
    waves = np.zeros(sky.shape[:2], np.float32)
    for wavelength in (0.12, 0.3, 0.8, 2, 6, 20, 70):
        # Waves too fine for a pixel at that distance average out.
        footprint = distance**2 / HEIGHT_M * np.radians(1 / PX_PER_DEG) / wavelength
        waves += layer(distance, wavelength, 1.3) / (1 + footprint**2 + wavelength / distance * 6)
    water = _gradient(angle / 0.35, (138, 104, 66), (92, 68, 34))
    water = optics.blend(water, np.array([215, 190, 160]), np.clip(0.13 + 0.1 * waves, 0, 1))

    scene = np.vstack([sky, water])
    _add_coast(scene, rng)
    _add_ship(scene)
    return scene


def _gradient(share: Array, near_horizon: tuple[int, ...], far_off: tuple[int, ...]) -> Image:
    share = np.minimum(share, 1)[..., None] ** 0.6
    column = (1 - share) * near_horizon + share * far_off
    return cv2.repeat(column.astype(np.uint8), 1, _SHAPE[1])


def _paint(scene: Image, bearings: Array, elevations: Array, colour: tuple[int, ...]) -> None:
    fill(scene, np.column_stack(place(bearings, elevations - DIP_DEG)), list(colour))


def _add_coast(scene: Image, rng: np.random.Generator) -> None:
    for start, top, colour in ((15, 3.6, (170, 152, 130)), (21, 2.2, (96, 108, 84))):
        bearings = np.linspace(start, HALF_WIDTH_DEG, 600)
        relief = sum(
            optics.smooth_field(rng, (1, 600), 1, n)[0] * 1.6 / n for n in (9, 25, 70, 200)
        )
        heights = top * np.minimum((bearings - start) / 9, 1) ** 0.7 * (1 + relief)
        _paint(scene, np.append(bearings, HALF_WIDTH_DEG), np.append(heights, 0), colour)


def _add_ship(scene: Image) -> None:
    parts = [
        ([(0.5, -0.22), (0, 0.9), (2, 0.7), (11, 0.7), (10.8, -0.22)], (58, 44, 40)),
        ([(0.5, -0.22), (0.4, 0.02), (10.85, 0.02), (10.8, -0.22)], (45, 45, 135)),
        (
            [(8.8, 0.7), (8.8, 2.3), (9.9, 2.3), (9.9, 1.5), (10.6, 1.5), (10.6, 0.7)],
            (236, 238, 240),
        ),
        ([(9.3, 2.3), (9.3, 3.1), (9.36, 3.1), (9.36, 2.3)], (80, 80, 80)),
    ]
    colours = [(60, 80, 170), (150, 100, 45), (70, 130, 70), (60, 150, 210), (120, 120, 125)]
    for bay, colour in enumerate(colours):
        left, top = 2 + 1.3 * bay, 1.3 + 0.3 * (bay % 3)
        parts.append(([(left, 0.7), (left, top), (left + 1.2, top), (left + 1.2, 0.7)], colour))
    for outline, paint in parts:
        along, up = np.array(outline).T
        _paint(scene, along - 19, up, paint)
