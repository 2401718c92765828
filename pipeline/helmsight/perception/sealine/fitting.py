"""Least-squares curves through points."""

import cv2
import numpy as np

from helmsight.core.arrays import Array


def powers(u: Array) -> Array:
    """Rows of 1, u and u squared."""
    return np.array([np.ones(len(u)), u, u * u]).T


def fit_quadratic(basis: Array, y: Array, weights: Array, stiffness: float = 0.002) -> Array:
    """Solve the normal equations by LU.

    `basis` is `powers` of positions in -1..1. `stiffness` holds the curvature back, which
    matters only where the points span too little of the width to measure it.
    """
    weighted = basis.T * weights
    normal = weighted @ basis
    normal[1, 1] += 1e-9
    normal[2, 2] += stiffness + 1e-9
    solution: Array = cv2.solve(normal, weighted @ y[:, None], flags=cv2.DECOMP_LU)[1]
    return solution[:, 0]


def tukey(residuals: Array, limit: float) -> Array:
    """Weights that fall from 1 to 0 at `limit`."""
    closeness = np.maximum(1 - (residuals * (1 / limit)) ** 2, 0)
    return np.asarray(closeness * closeness)


def middle(values: Array) -> float:
    """The median, or the value just above it. `np.median` costs ten times as much here."""
    return float(np.sort(values)[len(values) // 2])


# Where the three points of each parabola lie among those given, from left to right. A fixed
# pattern keeps replays deterministic; some triples are short, for lines that are mostly hidden.
_rng = np.random.default_rng(0)
_SPANS = np.minimum(_rng.uniform(0.3, 1.5, (48, 1)), 1)
_TRIPLES = (np.arange(3) + _rng.random((48, 3))) / 3 * _SPANS + _rng.random((48, 1)) * (1 - _SPANS)
_APART = np.array([[0], [1e-7], [2e-7]])  # Two of the points may share a column.


def parabolas(basis: Array, y: Array) -> Array:
    """Curves (count, 3), each through three of the points, which are sorted by u.

    `y` is (sets, points): each set of heights gives a few dozen curves.
    """
    triples = (_TRIPLES.T * len(basis)).astype(int)
    u0, u1, u2 = basis[:, 1][triples] + _APART
    y0, y1, y2 = y.T[triples].swapaxes(1, 2)
    # Newton's divided differences.
    slope = (y1 - y0) / (u1 - u0)
    curves = np.empty((3, *slope.shape))
    curves[2] = bend = ((y2 - y1) / (u2 - u1) - slope) / (u2 - u0)
    curves[1] = slope - bend * (u0 + u1)
    curves[0] = y0 - u0 * (slope - bend * u1)
    return curves.reshape(3, -1).T
