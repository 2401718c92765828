"""Moving a coarse line onto the edge in the full-resolution frame.

A narrow band along the line is sampled in strips. Of the smooth curves through the strips' edge
peaks, the one on an edge in most strips wins: a waterline is smooth, while the skyline of a low
coast just above it is stronger but ragged.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.pictures import Picture
from helmsight.perception.sealine.chain import TracedLine
from helmsight.perception.sealine.fitting import fit_quadratic, middle, parabolas, powers, tukey

_STEP = 0.0012  # Between samples down a strip, as a share of the height.
_ABOVE, _BELOW = 16, 31  # Samples. The net errs upwards, towards skylines.
_ALONG = 4  # Samples along the line in each strip; averaging them quiets waves and noise.
_MARGIN = 4
_CLEAR = 0.52  # Crispness.
_COARSE_ERROR = 0.01  # Of the net's own points, as a share of the height.
_FAR = 10  # Samples.
_SINKING = 0.35  # A "horizon" may be a skyline, so a move down from it counts this much.
_REBEND = 35  # Samples of bend, beyond the coarse line's, that halve a curve's score.

_DOWN = np.arange(-_ABOVE, _BELOW + 1, dtype=np.float32)[:, None]
_SPREAD = (2 * np.arange(_ALONG) + 1) / _ALONG - 1
_INSIDE = (_DOWN > 2 - _ABOVE) & (_DOWN < _BELOW - 2)
_PRIOR = np.exp(-0.5 * (_DOWN / 40) ** 2) * _INSIDE
_LOWEST = np.exp(_DOWN / 9) * _INSIDE
_SLOPE = np.array([-0.4, -0.9, -1, 0, 1, 0.9, 0.4], np.float32)
_ONE, _SUM = np.ones(1, np.float32), np.ones(3, np.float32)
_MEAN = np.tile(np.eye(3, dtype=np.float32) / _ALONG, (_ALONG, 1))
_AVERAGE = np.full(len(_DOWN), 1 / len(_DOWN), np.float32)
_GRAIN = np.float32(6)  # About two grey levels: a strip with no more than that has no edge.
_WINDOW = np.arange(-_MARGIN, _MARGIN + 1)[:, None]
_MOMENTS = (np.exp(-0.5 * (_WINDOW / 2.5) ** 2) * _WINDOW ** [0, 1]).T


@dataclass(frozen=True)
class Line:
    """Points on the sea-line, one for each of the trace's, in its `u` and `v`."""

    u: Array
    v: Array
    weights: Array
    curve: Array
    crispness: float
    """The share of each strip's best edge that the curve has, on average; 0 if unrefined."""
    doubt: float
    """How far the points may all be out together, as a share of the height."""

    @classmethod
    def coarse(cls, trace: TracedLine) -> "Line":
        return cls(trace.u, trace.v, trace.strength, trace.curve, 0.0, _COARSE_ERROR)


def refine(picture: Picture, trace: TracedLine, columns: int, *, shore: bool) -> Line:
    """`columns` is the line map's width: each strip covers one of them."""
    basis = powers(trace.u)
    guide = basis @ trace.curve
    edge = _edges(picture, trace, guide, columns)
    strips = np.arange(len(guide))

    # From here on, heights are in samples from the guide.
    likely, energy = edge * _PRIOR, edge * edge
    peaks = np.array([likely.argmax(0), (energy * _LOWEST).argmax(0)]) - _ABOVE
    curves = parabolas(basis, peaks)
    scores = likely.take(_rows(curves @ basis.T, 0) * len(strips) + strips) @ trace.strength
    best = (scores / (1 + (curves[:, 2] / _REBEND) ** 2)).argmax()
    curve = curves[best]
    for _ in range(2):
        guess = basis @ curve
        centre = _rows(guess, _MARGIN)
        mass, moment = _MOMENTS @ energy[centre + _WINDOW, strips]
        found = centre - _ABOVE + moment / (mass + 1e-6)
        miss = np.abs(found - guess)
        weights = trace.strength * np.minimum(mass, 1) * tukey(miss, max(6 * middle(miss), 1.5))
        curve = fit_quadratic(basis, found, weights)
    # The farther the edge lies from the net's line, the likelier it is another one.
    shift = basis @ curve
    total = trace.strength.sum()
    moved = np.maximum(-shift, shift * (1 if shore else _SINKING)) @ trace.strength / total
    crispness = float(scores[best] / total / (1 + (moved / _FAR) ** 4))
    # Where a dull edge and the net disagree, either may be right.
    dullness = min(max(_CLEAR - crispness, 0) * 10, 1)
    doubt = dullness and 2 * dullness * float(shift.std()) * _STEP
    v = guide + found * _STEP
    return Line(trace.u, v, weights, trace.curve + curve * _STEP, crispness, doubt)


def _rows(heights: Array, margin: int) -> Array:
    return np.asarray(
        np.minimum(np.maximum(heights + (_ABOVE + 0.5), margin), len(_DOWN) - 1 - margin), int
    )


def _edges(picture: Picture, trace: TracedLine, guide: Array, columns: int) -> Array:
    """Edge strength (samples down, strips), from 0 at a strip's mean to 1 at its strongest."""
    along = _SPREAD / columns
    slope = trace.curve[1] + 2 * trace.curve[2] * trace.u
    # As shares of the width and of the height.
    across = ((trace.u[:, None] + along + 1) / 2).astype(np.float32).reshape(1, -1)
    down = (guide[:, None] + slope[:, None] * along).astype(np.float32).reshape(1, -1)
    strips = picture.sample(across.repeat(len(_DOWN), 0), down + _DOWN * _STEP)
    profiles = (strips.reshape(-1, 3 * _ALONG).astype(np.float32) @ _MEAN).reshape(
        len(_DOWN), -1, 3
    )
    change = cv2.sepFilter2D(profiles, -1, _ONE, _SLOPE)
    edge = np.sqrt((change * change).reshape(-1, 3) @ _SUM).reshape(len(_DOWN), -1)
    excess = np.maximum(edge - _AVERAGE @ edge, 0)
    return np.asarray(excess / (excess.max(0) + _GRAIN))
