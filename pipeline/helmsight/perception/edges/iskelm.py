"""Qiu, Li, Yang and Liu's ISKELM: information measures and a kernel extreme learning machine."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

_RADIUS, _ANGLES = 2, 8
LEVELS = 128
"""Of each measure in a table of scores."""
_TOPS = np.array([0.7, 0.7, 0.7])  # Larger measures, which are rare, are scored as these.


def _masks() -> list[tuple[Array, Array]]:
    """For each angle: one half of the window less the other, and the line between them."""
    y, x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    masks = []
    for angle in np.arange(_ANGLES) * np.pi / _ANGLES:
        away = y * np.cos(angle) - x * np.sin(angle)
        halves, line = np.sign(away) * (np.abs(away) >= 0.5), np.abs(away) < 0.5
        masks.append((halves / (255 * (halves > 0).sum()), line / (4 * 255 * line.sum())))
    return [(halves.astype(np.float32), line.astype(np.float32)) for halves, line in masks]


_MASKS = _masks()


def measures(image: Image) -> list[Array]:
    """Neighbourhood consistency, direction and structure: float32 planes of 0 to about 1."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    gradient = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    most, least, structure = np.zeros_like(grey), np.ones_like(grey), np.zeros_like(grey)
    plane = np.empty_like(grey)
    for halves, line in _MASKS:
        np.abs(cv2.filter2D(grey, -1, halves, plane, borderType=cv2.BORDER_REPLICATE), out=plane)
        np.maximum(most, plane, out=most)
        np.minimum(least, plane, out=least)
        np.maximum(structure, cv2.filter2D(gradient, -1, line, plane), out=structure)
    return [most, most - least, structure]


def table_axes() -> Array:
    """(3, LEVELS): the measures at which a table holds its scores."""
    return np.outer(_TOPS, np.linspace(0, 1, LEVELS))


def table_edges(table: Array, image: Image) -> Array:
    """The score of each pixel's measures, from a table (LEVELS, LEVELS, LEVELS)."""
    index = np.zeros(image.shape[:2], np.int32)
    for plane, top in zip(measures(image), _TOPS, strict=True):
        index *= LEVELS
        index += np.minimum(cv2.convertScaleAbs(plane, alpha=(LEVELS - 1) / top), LEVELS - 1)
    return np.asarray(table.take(index))


@dataclass(frozen=True)
class KernelMachine:
    """Kernel ridge regression on the measures of sample pixels."""

    samples: Array
    """(count, 3)."""
    targets: Array
    weights: Array
    widths: Array
    """Of the Gaussian kernel along each measure."""

    @classmethod
    def fit(cls, samples: Array, targets: Array, width: float, penalty: float) -> "KernelMachine":
        """`width` is in deviations of the samples, and `penalty` is the paper's lambda."""
        widths = width * np.maximum(samples.std(0), 1e-3)
        scaled = samples / widths
        kernel = np.exp(-0.5 * np.square(scaled - scaled[:, None]).sum(2))
        # Far from every sample the score falls back to that of an edge, not to zero.
        weights = np.linalg.solve(kernel + np.eye(len(kernel)) / penalty, targets - 1.0)
        return cls(samples, targets, weights, widths)

    @cached_property
    def table(self) -> Array:
        """float32 strength. The kernel is a product over the measures, so this is quick."""
        apart = (table_axes()[..., None] - self.samples.T[:, None]) / self.widths[:, None, None]
        first, second, third = np.exp(-0.5 * np.minimum(apart**2, 40)).astype(np.float32)
        weighted = (third * self.weights.astype(np.float32)).T
        scores = np.stack([(row * second) @ weighted for row in first])
        return np.asarray(255 * np.clip(scores + 1, 0, 1))
