"""Marks in a heat map."""

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.maps import STRIDE

_KERNEL = np.ones((3, 3), np.uint8)
_STEPS = np.array([-1, 0, 1])[:, None, None]


def peaks(heat: Array, faintest: float, most: int) -> tuple[Array, Array]:
    """Positions (count, 2) in the net's input pixels, and heights; the highest first."""
    tops = (heat >= cv2.dilate(heat, _KERNEL)) & (heat > faintest)
    tops[0] = tops[-1] = tops[:, 0] = tops[:, -1] = False
    cells, width = np.flatnonzero(tops), heat.shape[1]
    cells = cells[np.argsort(-heat.take(cells))[:most]]
    rows, columns = np.divmod(cells, width)
    # A Gaussian's logarithm is a parabola.
    before, centre, after = np.log(heat.take(cells[:, None] + _STEPS * (1, width)) + 1e-6)
    shift = 0.5 * (after - before) / (2 * centre - before - after + 1e-6)
    return (np.array([columns, rows]).T + shift + 0.5) * STRIDE - 0.5, heat.take(cells)
