"""From the needle's position on a matched scale to a share of the range."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from helmsight.perception.gauge.scale import Chain, Mark, match_range, number

CONFIRMED = 1.6
"""A chain's score is about one for each numeral on it."""

_SURE_END = 0.45


@dataclass(frozen=True)
class Ends:
    """The scale's ends as MacuNet sees them; the first is at position 0."""

    sweep: float
    first_heat: float
    last_heat: float


@dataclass(frozen=True)
class Graduation:
    """Positions of known shares, rising from 0 to 1, and how well each share is known."""

    positions: list[float]
    shares: list[float]
    sds: list[float]
    clockwise: bool
    score: float

    def share_at(self, position: float) -> tuple[float, float]:
        """The share of the range from its minimum, and its deviation. Past an end it runs on."""
        first, last = self.positions[0], self.positions[-1]
        middle = (first + last) / 2
        position = middle + (position - middle + np.pi) % (2 * np.pi) - np.pi
        beyond = position - min(max(position, first), last)
        share = float(np.interp(position, self.positions, self.shares)) + beyond / (last - first)
        sd = float(np.hypot(np.interp(position, self.positions, self.sds), self._sag(position)))
        return (share if self.clockwise else 1 - share), sd

    def _sag(self, position: float) -> float:
        """Interpolation is less sure the farther the nearest known point is."""
        distance = min(abs(position - known) for known in self.positions)
        return 0.035 * distance / (self.positions[-1] - self.positions[0])


def graduate(marks: Sequence[Mark], ends: Ends, low: float, high: float) -> Graduation | str:
    """The dial's graduation, or the reason why it cannot be trusted."""
    best, other = match_range(marks, ends.sweep, low, high)
    if best.score >= CONFIRMED and best.score - other.score > 0.3:
        return _from_chain(best, ends)
    if _shows_another_range(marks):
        return "range_mismatch"
    if min(ends.first_heat, ends.last_heat) < _SURE_END:
        return "unclear_scale"
    clockwise = _direction(marks, ends.sweep, low, high) if best.score < 0.5 else best.clockwise
    if clockwise is None:
        return "unclear_scale"
    # An unread quarter-circle scale is as likely as not to be uneven.
    middle_sd = 0.04 if ends.sweep < 2 else 0.008
    positions = [0, 0.1 * ends.sweep, 0.9 * ends.sweep, ends.sweep]
    return Graduation(
        positions, [0, 0.1, 0.9, 1], [0.008, middle_sd, middle_sd, 0.008], clockwise, 0
    )


def _direction(marks: Sequence[Mark], sweep: float, low: float, high: float) -> bool | None:
    """Whether single numerals say that the dial runs clockwise; None if they say nothing."""
    votes = 0.0
    for mark in marks:
        if (value := number(mark.text)) is not None:
            share, place = (value - low) / (high - low), mark.position / sweep
            votes += mark.confidence * (
                (abs(share - place) < 0.05) - (abs(1 - share - place) < 0.05)
            )
    return votes > 0 if abs(votes) > 0.5 else None


def _shows_another_range(marks: Sequence[Mark]) -> bool:
    """Whether three clear numerals of one ring step evenly, though they did not fit the range."""
    clear = [
        (mark.position, value, mark.radius)
        for mark in marks
        if mark.confidence > 0.8 and (value := number(mark.text)) is not None
    ]
    for one, two, three in combinations(sorted(clear), 3):
        before, after = (
            (two[1] - one[1]) * (three[0] - two[0]),
            (three[1] - two[1]) * (two[0] - one[0]),
        )
        if before and 0.85 < after / before < 1.18 and np.ptp([one[2], two[2], three[2]]) < 0.2:
            return True
    return False


def _from_chain(chain: Chain, ends: Ends) -> Graduation:
    anchors = list(chain.anchors)
    # A numeral that is not on a tick is placed roughly; it matters only where ticks say otherwise.
    exact = [anchor for anchor in anchors if anchor.mark.on_tick]
    if len(exact) >= 2:
        places, shares = [a.mark.position for a in exact], [a.share for a in exact]
        anchors = [
            a
            for a in anchors
            if a.mark.on_tick
            or abs(np.interp(a.mark.position, places, shares, 9, 9) - a.share) > 0.02
        ]
    points = [(a.mark.position, a.share, 0.003 if a.mark.on_tick else 0.008) for a in anchors]
    first = _end(points[:3], 0.0, 0.0, ends.first_heat, ends.sweep)
    last = _end(points[::-1][:3], ends.sweep, 1.0, ends.last_heat, ends.sweep)
    points = [first, *(point for point in points if 0 < point[1] < 1), last]
    positions, shares, sds = map(list, zip(*points, strict=True))
    return Graduation(positions, shares, sds, chain.clockwise, chain.score)


def _end(
    nearest: list[tuple[float, float, float]], seen: float, share: float, heat: float, sweep: float
) -> tuple[float, float, float]:
    """One end of the range: its numeral, else the end that MacuNet saw, else an extrapolation."""
    (position, near_share, sd), (far_position, far_share, _) = nearest[0], nearest[-1]
    if near_share == share:
        rough = sd > 0.005 and heat > 0.3 and abs(position - seen) < 0.04 * sweep
        return (seen, share, 0.005) if rough else nearest[0]
    slope = (far_position - position) / (far_share - near_share)
    carried = position + (share - near_share) * slope
    squeeze = (seen - position) / (carried - position)
    if heat > 0.3 and (0.2 if share == 0 else 0.8) < squeeze < 1.15:
        return seen, share, 0.005 + 0.02 * abs(share - near_share)
    return carried, share, 0.005 + 0.06 * abs(share - near_share)
