"""Undoing the perspective of a dial's face."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.maps import STRIDE

# How firmly the fit is held to a round, square-on dial. A quarter circle cannot fix five unknowns.
_PRIOR = np.diag([1e-6, 0.0012, 0.0012, 0.004, 0.004])


@dataclass(frozen=True)
class Face:
    """The homography that takes the pivot to the origin and the scale to the unit circle.

    A point p from the pivot goes to `stretch @ p / (1 + lean @ p)`.
    """

    pivot: Array
    stretch: Array
    lean: Array
    misfit: float
    """How far the scale's ridge lies from the circle, in radii."""

    @cached_property
    def _unstretch(self) -> Array:
        return np.linalg.inv(self.stretch).T

    def polar(self, points: Array) -> tuple[Array, Array]:
        """Angles, clockwise from the picture's up in -pi..pi, and radii."""
        offsets = points - self.pivot
        x, y = self.stretch @ offsets.T / np.maximum(1 + offsets @ self.lean, 0.2)
        return np.arctan2(x, -y), np.hypot(x, y)

    def pixels(self, angles: Array, radii: Array | float = 1.0) -> Array:
        offsets = np.array([np.sin(angles) * radii, np.cos(angles) * -radii]).T @ self._unstretch
        return np.asarray(self.pivot + offsets / np.maximum(1 - offsets @ self.lean, 0.2)[:, None])


def fit_face(ridge: Array, pivot: Array, pixel_shape: Array) -> Face | None:
    """Fit a conic to the ridge's heat. `pixel_shape` is a net pixel's size in the source image."""
    rows, columns = np.divmod(np.flatnonzero(ridge > 0.3), ridge.shape[1])
    if len(rows) < 12:
        return None
    heat = ridge[rows, columns] ** 2
    offsets = ((np.column_stack([columns, rows]) + 0.5) * STRIDE - 0.5 - pivot) * pixel_shape
    radii = np.hypot(*offsets.T)
    radius = max(np.sort(radii)[len(radii) // 2], 1e-3)
    x, y = offsets.T / radius
    terms = np.column_stack([x * x + y * y, x * x - y * y, 2 * x * y, -2 * x, -2 * y])
    residual, limit = radii / radius - 1, 0.5
    for _ in range(3):
        weights = heat * np.maximum(1 - (residual / limit) ** 2, 1e-3) ** 2
        weighted = terms.T * (weights / weights.sum())
        conic = np.linalg.solve(weighted @ terms + _PRIOR, weighted.sum(1))
        residual, limit = (terms @ conic - 1) / 2, 0.15
    size, long, skew = conic[:3]
    lean = conic[3:]
    form = np.array([[size + long, skew], [skew, size - long]]) + np.outer(lean, lean)
    values, vectors = np.linalg.eigh(form)
    if values[0] < 0.1 * values[1] or values[0] <= 0:
        return None
    scale = pixel_shape / radius
    stretch = (vectors * np.sqrt(values)) @ vectors.T * scale
    return Face(pivot, stretch, lean * scale, float(np.abs(residual) @ heat / heat.sum()))
