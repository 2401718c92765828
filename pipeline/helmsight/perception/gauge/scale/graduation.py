"""From an angle on the dial to a value."""

import math
from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.ends import TURN
from helmsight.perception.gauge.scale.knots import Knot


@dataclass(frozen=True)
class Graduation:
    start: float
    knots: list[Knot]
    """Clockwise, from share 0 to share 1."""
    clockwise: bool
    score: float
    unevenness: float
    """The error of interpolating, for each share of the span away from the nearest knot."""

    def ends_rad(self) -> tuple[float, float]:
        return self.start + self.knots[0].position, self.start + self.knots[-1].position

    @cached_property
    def _columns(self) -> Array:
        return np.array(self.knots, float).T.copy()

    def share_at(self, angle: float, angle_sd: float = 0.0) -> tuple[float, float]:
        """The share of the range from its minimum, and its deviation. Past an end it runs on."""
        positions, shares, sds, bends = self._columns
        first, last = self.knots[0].position, self.knots[-1].position
        middle, sweep = (first + last) / 2, last - first
        position = middle + (angle - self.start - middle + math.pi) % TURN - math.pi
        beyond = position - min(max(position, first), last)
        places = position - angle_sd, position, position + angle_sd
        below, within, above = np.interp(places, positions, shares).tolist()
        share = within + beyond / sweep
        bend = 0 if beyond else bends[bisect(self.knots, (position, math.inf)) - 1]
        apart = min(abs(position - knot.position) for knot in self.knots) / sweep
        sag = 0 if beyond else max(self.unevenness, bend) * apart
        sd = math.hypot(np.interp(position, positions, sds), sag, (above - below) / 2)
        return (share if self.clockwise else 1 - share), sd


@dataclass(frozen=True)
class Scale:
    graduation: Graduation
    low: float
    high: float
    unit: str | None = None
    is_log: bool = False

    @property
    def span(self) -> float:
        return self.high - self.low

    def value_of(self, share: float) -> float:
        if self.is_log:
            return float(self.low * (self.high / self.low) ** share)
        return self.low + self.span * share

    def value_at(self, angle: float) -> float:
        return self.value_of(self.graduation.share_at(angle)[0])

    def times(self, factor: float) -> "Scale":
        low, high = sorted(round(end * factor, 9) + 0.0 for end in (self.low, self.high))
        clockwise = self.graduation.clockwise == (factor > 0)
        graduation = replace(self.graduation, clockwise=clockwise)
        return replace(self, graduation=graduation, low=low, high=high)
