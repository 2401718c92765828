"""Moving a coarse line onto the edge in the full-resolution frame.

A narrow band along the line is sampled in strips. Of the smooth curves through the strips' edge
peaks, the one on an edge in most strips wins: a waterline is smooth, while the skyline of a low
coast just above it is stronger but ragged.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.perception.sealine.chain import Trace
from helmsight.perception.sealine.fitting import fit_quadratic, middle, parabolas, powers, tukey

_REACH = 0.024  # How far from the coarse line to look, as a share of the height.
_HALF = 22  # Samples down a strip on either side of it.
_ALONG = 4  # Samples along the line in each strip; averaging them quiets waves and noise.
_DOWN = np.linspace(-1, 1, 2 * _HALF + 1, dtype=np.float32)[:, None]
_PRIOR = np.exp(-0.5 * (_DOWN / 0.9) ** 2) * (np.abs(_DOWN) < 0.88)
_SLOPE = np.array([-0.4, -0.9, -1, 0, 1, 0.9, 0.4], np.float32)
_ONE = np.ones(1, np.float32)
_WINDOW = np.arange(-4, 5)[:, None]
_TAPER = np.exp(-0.5 * (_WINDOW / 2.5) ** 2)

# The winning curve must have this share of each strip's best edge, on average.
_CRISP = 0.5


@dataclass(frozen=True)
class Line:
    """Points on the sea-line, one for each of the trace's, in its `u` and `v`."""

    u: Array
    v: Array
    weights: Array
    curve: Array
    crisp: bool
    """Whether they come from the frame's own edge, or are still the net's."""


def refine(image: Image, trace: Trace, columns: int) -> Line:
    """`columns` is the line map's width: each strip covers one of them."""
    basis = powers(trace.u)
    guide = basis @ trace.curve
    step = _REACH / _HALF
    edge = _edges(image, trace, guide, columns)
    strips = np.arange(len(guide))

    # From here on, heights are in samples from the guide.
    likely = edge * _PRIOR
    curves = np.vstack([parabolas(basis, likely.argmax(0) - _HALF), np.zeros(3)])
    rows = np.minimum(np.maximum(curves @ basis.T + (_HALF + 0.5), 0), 2 * _HALF).astype(int)
    scores = likely[rows, strips] @ trace.strength
    best = scores.argmax()
    if scores[best] < _CRISP * trace.strength.sum():
        return Line(trace.u, trace.v, trace.strength, trace.curve, crisp=False)

    curve = curves[best]
    for _ in range(2):
        guess = basis @ curve
        centre = np.minimum(np.maximum(guess + (_HALF + 0.5), 4), 2 * _HALF - 4).astype(int)
        window = edge[centre + _WINDOW, strips]
        window = window * window * _TAPER
        mass = window.sum(0) + 1e-9
        found = centre - _HALF + (window * _WINDOW).sum(0) / mass
        limit = max(6 * middle(np.abs(found - guess)), 1.5)
        weights = trace.strength * np.minimum(mass, 1) * tukey(found - guess, limit)
        curve = fit_quadratic(basis, found, weights)
    return Line(trace.u, guide + found * step, weights, trace.curve + curve * step, crisp=True)


def _edges(image: Image, trace: Trace, guide: Array, columns: int) -> Array:
    """Edge strength (samples down, strips), 1 at each strip's strongest."""
    height, width = image.shape[:2]
    along = (np.arange(_ALONG) - (_ALONG - 1) / 2) * (2 / columns / _ALONG)
    slope = trace.curve[1] + 2 * trace.curve[2] * trace.u
    x = (trace.u[:, None] + along + 1) * (width / 2) - 0.5
    y = (guide[:, None] + slope[:, None] * along) * height - 0.5
    strips = cv2.remap(
        image,
        x.astype(np.float32).reshape(1, -1).repeat(len(_DOWN), 0),
        y.astype(np.float32).reshape(1, -1) + _DOWN * np.float32(_REACH * height),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    profiles = cv2.resize(
        strips.astype(np.float32), (len(x), len(_DOWN)), interpolation=cv2.INTER_AREA
    )
    change = cv2.sepFilter2D(profiles, -1, _ONE, _SLOPE)
    edge = cv2.sqrt(cv2.transform(change * change, _SUM))
    return np.asarray(edge / (edge.max(0) + _GRAIN))


_SUM = np.ones((1, 3), np.float32)
_GRAIN = np.float32(2)  # About one grey level: a strip with no more than that has no edge.
