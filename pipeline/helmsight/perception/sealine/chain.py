"""From a line map to a curve: Otsu, mean shift and a quadratic, after Qiu et al.

The paper clusters on the raw row, which splits a rolled or bent line into pieces. Here the row
is measured from a first estimate of the line, and the winning cluster is grown back over all
the candidates that fit it.

Positions are `u`, -1 to 1 across the picture, and `v`, 0 to 1 down it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.perception.sealine.fitting import fit_quadratic, parabolas, powers, tukey

FIT_TOLERANCE = 0.027
"""A candidate this far from the curve, as a share of the height, is not on it."""

_CLOSE = FIT_TOLERANCE / 3
_STRAY = 0.1  # Of the strength. Less than this, off the first estimate, makes no rival cluster.
_FAINTEST = 0.08
_MOST_CANDIDATES = 160
_MOST_BEND = 0.6

# Mean shift, with the paper's settings.
_ROW_WEIGHT = 6.0
_BANDWIDTH = 0.35
_SETTLED = 0.00035
_ROUNDS = 20
_SEEDS = 8


@dataclass(frozen=True)
class TracedLine:
    """The candidates on the line, sorted by column."""

    u: Array
    v: Array
    strength: Array
    curve: Array
    """v as a polynomial in u."""
    support: float
    """The line's likelihood, averaged over all columns."""
    agreement: float
    """The share of the whole map's likelihood that lies on the line."""


def trace_line(likelihood: Array, thumbnail: Image) -> TracedLine | None:
    """`likelihood` is float32 (rows, columns); `thumbnail` is what the net saw."""
    u, v, strength = candidates(likelihood)
    if len(u) < 5:
        return None
    basis = powers(u)
    curve = fit_quadratic(basis, v, strength)
    residual = v - basis @ curve
    # Candidates that all lie close on one curve leave nothing to cluster.
    if np.abs(residual).max() > _CLOSE:
        residual = v - basis @ _first_estimate(basis, v, strength)
        if strength @ (np.abs(residual) > FIT_TOLERANCE) > _STRAY * strength.sum():
            features = np.column_stack([_ROW_WEIGHT * residual, _colours_around(thumbnail, u, v)])
            residual -= strongest_mode(features, strength)[0] / _ROW_WEIGHT
        for _ in range(2):
            curve = fit_quadratic(basis, v, strength * tukey(residual, FIT_TOLERANCE))
            residual = v - basis @ curve
    kept = np.abs(residual) < FIT_TOLERANCE
    if np.count_nonzero(kept) < 5:
        return None
    mass = float(strength[kept].sum())
    return TracedLine(
        u[kept], v[kept], strength[kept], curve, mass / likelihood.shape[1], mass / strength.sum()
    )


def candidates(likelihood: Array) -> tuple[Array, Array, Array]:
    """The peaks down each column that pass Otsu's threshold: u, v and strength."""
    rows, columns = likelihood.shape
    # A line is a few rows thick; its strength is their sum.
    mass = cv2.sepFilter2D(likelihood, -1, _ONE, _THICKNESS, borderType=cv2.BORDER_CONSTANT)
    # The square root stops the strongest part of a line from setting the threshold for the rest.
    levels = cv2.convertScaleAbs(cv2.sqrt(mass), alpha=255)
    level = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[0]
    threshold = max((level / 255) ** 2, _FAINTEST)
    peaks = (mass >= cv2.dilate(mass, _PEAK_REACH)) & (mass > threshold)
    peaks[0] = peaks[-1] = False
    column, row = np.divmod(np.flatnonzero(peaks.T), rows)
    if len(row) > _MOST_CANDIDATES:
        strongest = np.sort(np.argsort(mass[row, column])[-_MOST_CANDIDATES:])
        column, row = column[strongest], row[strongest]
    above, centre, below = mass[row + _NEIGHBOURS, column]
    shift = 0.5 * (below - above) / (2 * centre - above - below + 1e-6)
    return (2 * column + 1) / columns - 1, (row + shift + 0.5) / rows, np.minimum(centre, 1)


_ONE = np.ones(1, np.float32)
_THICKNESS = np.array([0.5, 0.9, 1.1, 0.9, 0.5], np.float32)
_PEAK_REACH = np.ones((5, 1), np.uint8)
_ABOVE_AND_BELOW = np.array([-1, 1])
_NEIGHBOURS = np.array([[-1], [0], [1]])


def _first_estimate(basis: Array, v: Array, strength: Array) -> Array:
    """The best of a few dozen parabolas through three candidates each."""
    curves = parabolas(basis, v[None])
    scores = tukey(curves @ basis.T - v, FIT_TOLERANCE) @ strength
    scores *= np.maximum(1 - np.abs(curves[:, 2]) * (0.5 / _MOST_BEND), 0)
    return np.asarray(curves[scores.argmax()])


def _colours_around(thumbnail: Image, u: Array, v: Array) -> Array:
    """Mean BGR of the patch above each candidate and of the patch below, (count, 6) in 0..1."""
    patches = cv2.resize(thumbnail, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    patches = cv2.resize(patches, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    rows, columns = patches.shape[:2]
    row = (v * rows).astype(int)[:, None] + _ABOVE_AND_BELOW
    column = ((u + 1) * (columns / 2)).astype(int)[:, None]
    around = patches[np.minimum(np.maximum(row, 0), rows - 1), column]
    return np.asarray(around.reshape(-1, 6) * (1 / 255))


def strongest_mode(features: Array, weights: Array) -> Array:
    """Mean shift with a flat kernel, from a few seeds at once; the mode with most weight."""
    modes = features[:: max(len(features) // _SEEDS, 1)]
    weighted = features * weights[:, None]
    reach = (_BANDWIDTH**2 - (features * features).sum(1)) / 2
    for _ in range(_ROUNDS):
        # |f - m| < bandwidth, expanded so that one product does every pair.
        near = (modes @ features.T + reach > (modes * modes).sum(1, keepdims=True) / 2).astype(
            float
        )
        mass = near @ weights
        modes, before = near @ weighted / mass[:, None], modes
        if np.abs(modes - before).max() < _SETTLED:
            break
    return np.asarray(modes[mass.argmax()])
