"""The needle of a dial whose face is already known, from the face unrolled about its pivot."""

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.perception.gauge.geometry.face import Face

RADII = np.linspace(0.2, 1.12, 24)
COLUMNS = 384
"""Column `i` lies `i / COLUMNS` of a turn clockwise from straight up."""

_SAMPLES = 2  # To a column, so that a hair-thin needle cannot fall between two.
_LIKELY = 0.45
_RIVAL = 0.6  # A second needle this likely, relative to the first, makes the reading a guess.
_WIDTH = 8  # Columns that one needle's heat covers, each side.
_TURN = np.arange(COLUMNS) - _WIDTH


def unrolling(face: Face) -> Array:
    """For `unrolled`: where each sample lies in the face's picture."""
    samples = (np.arange(COLUMNS * _SAMPLES) - (_SAMPLES - 1) / 2) / (COLUMNS * _SAMPLES)
    angles, radii = np.meshgrid(2 * np.pi * samples, RADII)
    return face.pixels(angles.ravel(), radii.ravel()).reshape(*angles.shape, 2).astype(np.float32)


def unrolled(crop: Image, places: Array) -> Image:
    """(len(RADII), COLUMNS, 3)."""
    fine = cv2.remap(crop, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (COLUMNS, len(RADII)))


def needle_angle(engine: Engine, band: Image) -> float | None:
    """Where the one clear needle crosses the scale, in radians; else None."""
    heat = engine.run(image=band[None])["heat"][0]
    top = int(heat.argmax())
    around = heat.take(_TURN + top, mode="wrap")
    if heat[top] < _LIKELY or around[2 * _WIDTH :].max() > _RIVAL * heat[top]:
        return None
    weights = around[_WIDTH - 3 : _WIDTH + 4] ** 3
    return float(top + weights @ np.arange(-3, 4) / weights.sum()) * 2 * np.pi / COLUMNS
