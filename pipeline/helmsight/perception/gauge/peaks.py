"""Marks in a heat map."""

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.maps import STRIDE

_KERNEL = np.ones((3, 3), np.uint8)
_STEPS = np.array([[-1], [0], [1]])


def peaks(heat: Array, faintest: float, most: int) -> tuple[Array, Array]:
    """Positions (count, 2) in the net's input pixels, and heights; the highest first."""
    inner = heat[1:-1, 1:-1]
    tops = (inner >= cv2.dilate(heat, _KERNEL)[1:-1, 1:-1]) & (inner > faintest)
    rows, columns = np.divmod(np.flatnonzero(tops), inner.shape[1])
    order = np.argsort(-inner[rows, columns])[:most]
    rows, columns = rows[order] + 1, columns[order] + 1
    # A Gaussian's logarithm is a parabola.
    before, centre, after = np.log(
        np.stack([heat[rows, columns + _STEPS], heat[rows + _STEPS, columns]], -1) + 1e-6
    )
    shift = 0.5 * (after - before) / (2 * centre - before - after + 1e-6)
    return (np.column_stack([columns, rows]) + shift + 0.5) * STRIDE - 0.5, heat[rows, columns]
