"""Where a scale starts and stops."""

from dataclasses import dataclass

import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.geometry.maps import Heat
from helmsight.perception.gauge.geometry.peaks import peaks

TURN = 2 * np.pi
_FAINTEST = 0.03
_LEAST_SWEEP_RAD = 0.4
_USUAL_END_RAD = 0.75 * np.pi


@dataclass(frozen=True)
class Ends:
    """The scale runs `sweep` radians clockwise from `start`. An unseen end has no heat."""

    start: float
    sweep: float
    first_heat: float = 0.0
    last_heat: float = 0.0
    needle: float | None = None
    """Its angle, since a needle at rest hides the first tick."""

    def span(self) -> tuple[float, float]:
        return self.start, self.start + self.sweep

    def share_at(self, angle: float) -> float:
        """From 0 at the first end to 1 at the last, and on beyond them."""
        return 0.5 + ((angle - self.start - self.sweep / 2 + np.pi) % TURN - np.pi) / self.sweep


def signed(angle: Array | float) -> Array:
    return np.asarray((angle + np.pi) % TURN - np.pi)


def _sweep(first: float, last: float) -> float:
    """Clockwise from one end to the other. Ends that all but meet belong to a full circle."""
    return (last - first - _LEAST_SWEEP_RAD) % TURN + _LEAST_SWEEP_RAD


def seen_ends(heat: Array, face: Face) -> Ends:
    found = []
    for channel, usual in ((Heat.FIRST, -_USUAL_END_RAD), (Heat.LAST, _USUAL_END_RAD)):
        points, heights = peaks(heat[channel], _FAINTEST, 1)
        found.append((face.polar(points)[0][0], heights[0]) if len(points) else (usual, 0))
    (first, first_heat), (last, last_heat) = np.array(found, float).tolist()
    return Ends(first, _sweep(first, last), first_heat, last_heat)
