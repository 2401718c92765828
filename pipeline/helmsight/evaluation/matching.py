"""The boundary benchmark's comparison of two sets of edge pixels (Martin, Fowlkes and Malik)."""

from functools import cache

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from helmsight.core.arrays import Array

TOLERANCE = 0.0075
"""Of the picture's diagonal."""

_COST_PER_PX = 20
_UNMATCHED = 100  # Times the dearest match.
# Bit n is the neighbour n eighths of a turn anticlockwise from the east.
_NEIGHBOURS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)


@cache
def _removable() -> list[Array]:
    """Guo and Hall's two passes: for each neighbourhood, whether its centre may go."""
    x = [(np.arange(256) >> n % 8) & 1 for n in range(9)]
    crossings = sum((1 - x[n]) & (x[n + 1] | x[n + 2]) for n in (0, 2, 4, 6))
    joined = np.array([x[n] | x[n + 1] for n in range(8)])
    pairs = np.minimum(joined[::2].sum(0), joined[1::2].sum(0))
    simple = (crossings == 1) & (pairs >= 2) & (pairs <= 3)
    sides = (x[1] | x[2] | 1 - x[7]) & x[0], (x[5] | x[6] | 1 - x[3]) & x[4]
    return [(simple & (side == 0)).astype(np.uint8) for side in sides]


def thinned(edges: Array) -> Array:
    """A boolean map, worn down to lines one pixel wide."""
    lines, before = edges.astype(np.uint8), -1
    while before != (before := cv2.countNonZero(lines)):
        for removable in _removable():
            codes = cv2.filter2D(lines, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)
            cv2.subtract(lines, cv2.LUT(codes, removable), lines)
    return np.asarray(lines > 0)


class Matcher:
    """Pairs the pixels of one map with those of others, one to one and as near as can be."""

    def __init__(self, found: Array) -> None:
        reach = TOLERANCE * np.hypot(*found.shape)
        self._pad, self.count = int(reach), int(found.sum())
        self._numbers = np.full(np.add(found.shape, 2 * self._pad), -1, np.int32)
        self._numbers[np.pad(found, self._pad)] = np.arange(self.count)
        down, across = np.mgrid[-self._pad : self._pad + 1, -self._pad : self._pad + 1]
        near = np.hypot(down, across) <= reach
        self._steps = (down * (found.shape[1] + 2 * self._pad) + across)[near]
        self._costs = 1 + np.rint(_COST_PER_PX * np.hypot(down, across)[near])

    def matched(self, truth: Array) -> Array:
        """The numbers of this map's pixels that get a partner."""
        places = np.flatnonzero(np.pad(truth, self._pad))
        partners = self._numbers.ravel()[places[:, None] + self._steps]
        partners = partners[(partners >= 0).any(1)]
        if not len(partners):
            return np.zeros(0, int)
        # Each true pixel has a dear partner of its own to fall back on, so all can be matched.
        partners = np.column_stack([partners, self.count + np.arange(len(partners))])
        costs = np.broadcast_to(
            np.append(self._costs, _UNMATCHED * self._costs.max()), partners.shape
        )
        real = partners >= 0
        starts = np.append(0, real.sum(1).cumsum()).astype(np.int32)
        graph = csr_array((costs[real], partners[real].astype(np.int32), starts))
        chosen = min_weight_full_bipartite_matching(graph)[1]
        return np.asarray(chosen[chosen < self.count])
