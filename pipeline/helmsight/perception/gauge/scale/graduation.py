"""From an angle on the dial to a share of its range."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.scale.knots import Knot, fit_knots
from helmsight.perception.gauge.scale.matching import Chain, Mark, match_range, meanings, number

_CONFIRMED = 1.6  # A chain's score is about one for each numeral on it.
_SURE_END = 0.45  # Heat.
_END_SD = 0.009  # Of the range, where no numeral confirms an end.

_MOST_WARP = 0.08  # From an even scale, for each unit of score: few numerals fit any curve.
_SEAM_RAD = 0.04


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
        positions, shares, sds = self._columns
        first, last = self.knots[0].position, self.knots[-1].position
        middle, sweep = (first + last) / 2, last - first
        position = middle + (angle - self.start - middle + math.pi) % TURN - math.pi
        beyond = position - min(max(position, first), last)
        places = position - angle_sd, position, position + angle_sd
        below, within, above = np.interp(places, positions, shares).tolist()
        share = within + beyond / sweep
        sag = self.unevenness * min(abs(position - knot.position) for knot in self.knots) / sweep
        sd = math.hypot(np.interp(position, positions, sds), sag, (above - below) / 2)
        if sweep > TURN - _SEAM_RAD and abs(position - middle) > math.pi - _SEAM_RAD:
            sd = 0.5  # Where a full circle closes, its minimum and its maximum look alike.
        return (share if self.clockwise else 1 - share), sd


@dataclass(frozen=True)
class Scale:
    graduation: Graduation
    low: float
    high: float
    unit: str | None = None

    @property
    def span(self) -> float:
        return self.high - self.low

    def value_at(self, angle: float) -> float:
        return self.low + self.span * self.graduation.share_at(angle)[0]


def graduate(marks: Sequence[Mark], ends: Ends, low: float, high: float) -> Graduation | Status:
    """The dial's graduation, or the reason why it cannot be trusted."""
    best, other = match_range(marks, ends.sweep, low, high)
    if best.score >= _CONFIRMED and best.score - other.score > 0.3:
        return graduate_chain(best, marks, ends, low, high) or Status.UNCLEAR_SCALE
    if _shows_another_range(marks):
        return Status.RANGE_MISMATCH
    clockwise = _direction(marks, ends.sweep, low, high)
    if clockwise is None or min(ends.first_heat, ends.last_heat) < _SURE_END:
        return Status.UNCLEAR_SCALE
    if _contradict(marks, ends.sweep, (low, high) if clockwise else (high, low)):
        return Status.UNCLEAR_SCALE
    knots = [Knot(0, 0, _END_SD), Knot(ends.sweep, 1, _END_SD)]
    return Graduation(ends.start, knots, clockwise, 0, _unevenness(best, ends))


def graduate_chain(
    chain: Chain, marks: Sequence[Mark], ends: Ends, low: float, high: float
) -> Graduation | None:
    """None if the chain is too short for how uneven it is."""
    knots = _with_dissent(fit_knots(chain.anchors, ends), chain, marks, low, high)
    positions, shares, _ = np.array(knots).T
    warp = float(np.abs(shares - (positions - positions[0]) / np.ptp(positions)).max())
    if warp > _MOST_WARP * chain.score:
        return None
    unevenness = _unevenness(chain, ends) + warp
    return Graduation(ends.start, knots, chain.clockwise, chain.score, unevenness)


def _unevenness(chain: Chain, ends: Ends) -> float:
    """Quarter-circle meters are as likely as not to be uneven; round gauges seldom are."""
    return 0.12 if ends.sweep < 2 and len(chain.anchors) < 4 else 0.035


def _direction(marks: Sequence[Mark], sweep: float, low: float, high: float) -> bool | None:
    """Whether single numerals say that the dial runs clockwise; None if they do not say."""
    votes = 0.0
    for mark in marks:
        for share, worth in meanings(mark.text, low, high):
            place = mark.position / sweep
            for_, against = abs(share - place) < 0.06, abs(1 - share - place) < 0.06
            votes += mark.confidence * worth * (int(for_) - int(against))
    # Anticlockwise dials are rare, and a last numeral that lost its first digit reads as 0.
    return votes > 0 if votes > 0.6 or votes < -1.3 else None


def _clear_numbers(marks: Sequence[Mark]) -> Iterator[tuple[Mark, float]]:
    """The confidently read numerals, with their values as printed."""
    for mark in marks:
        if mark.confidence > 0.8 and (value := number(mark.text)) is not None:
            yield mark, value


def _contradict(marks: Sequence[Mark], sweep: float, values: tuple[float, float]) -> bool:
    """Whether several clear numerals, and most of them, lie off an even scale between the ends."""
    first, last = values
    misses = [
        abs((value - first) / (last - first) - mark.position / sweep) > 0.06
        for mark, value in _clear_numbers(marks)
    ]
    return sum(misses) >= max(2, len(misses) / 2)


def _shows_another_range(marks: Sequence[Mark]) -> bool:
    """Whether three clear numerals of one ring step evenly, though they did not fit the range."""
    clear = [(mark.position, value, mark.radius) for mark, value in _clear_numbers(marks)]
    for (p0, v0, r0), (p1, v1, r1), (p2, v2, r2) in combinations(sorted(clear), 3):
        before, after = (v1 - v0) * (p2 - p1), (v2 - v1) * (p1 - p0)
        if before and 0.85 < after / before < 1.18 and max(r0, r1, r2) - min(r0, r1, r2) < 0.2:
            return True
    return False


def _with_dissent(
    knots: list[Knot], chain: Chain, marks: Sequence[Mark], low: float, high: float
) -> list[Knot]:
    """Add the clear numerals that are in order on the ring, yet off the chain's even spacing.

    Each is a misread or a truly uneven scale, so the reading near it is only as sure as they agree.
    """
    radii = [anchor.mark.radius for anchor in chain.anchors]
    positions, shares, _ = zip(*knots, strict=True)
    for mark, value in _clear_numbers(marks):
        if not min(radii) - 0.06 < mark.radius < max(radii) + 0.06:
            continue
        share = (value - low if chain.clockwise else high - value) / (high - low)
        slot = bisect(knots, (mark.position,))
        if (
            0 < slot < len(knots)
            and knots[slot - 1].share + 0.01 < share < knots[slot].share - 0.01
        ):
            doubt = abs(share - float(np.interp(mark.position, positions, shares)))
            if doubt > 0.02:
                knots = [*knots[:slot], Knot(mark.position, share, doubt / 2), *knots[slot:]]
    return knots
