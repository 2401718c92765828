"""Where exactly a ring's values lie along the scale.

A numeral is printed only near its tick, and other ticks may lie as near. So each value has a few
possible places, and one of each is chosen such that the scale's spacing changes least. Those are
then smoothed, by as much as the scale is even.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.thresholds import SEEN_END

# Deviations, as shares of the sweep.
TICK_SD = 0.004
NUMERAL_SD = 0.012
_END_NUMERAL_SD = 0.025  # These are often pushed aside, to make room.
_TICK_OFFSET_SD, _END_OFFSET_SD = 0.018, 0.045  # Of a tick from its numeral.
_KINK_SD, _KINK_PER_WARP = 0.003, 0.12
_CARRIED_SD = 0.06  # For each share of the range that an unseen end lies beyond the numerals.

# Costs, as minus the logarithm of a chance.
_NO_TICK_COST = 2.0
_END_WORTH = 3.0  # For each unit of its heat.
_HIDDEN_END = 0.6  # The heat that a first end under the needle is worth.
_DISPLACED = (0.013, 0.05)  # MacuNet often puts such an end this far from it, and may this far.
_UNSEEN_END_COST = 1.5
_SQUEEZE_COST = 1.8  # A first interval that is short, as on many meters and over stop pins.
_SAME_TICK = 0.01
_FLATTEST = 0.2  # The least pitch that is believed, against that of an even scale.


class Knot(NamedTuple):
    position: float
    share: float
    sd: float
    """As a share of the range."""
    bend: float = 0.0
    """What a straight line to the next knot misses by, for each share of the sweep along it."""


class Anchor(NamedTuple):
    """A numeral: its value as a share of the range, clockwise, and its places in sweeps."""

    share: float
    at: float
    centre: float
    ticks: Sequence[float]


class _Place(NamedTuple):
    """In sweeps from the first end."""

    at: float
    sd: float
    cost: float


def fit_knots(anchors: Sequence[Anchor], ends: Ends) -> list[Knot]:
    """Clockwise, from share 0 to share 1."""
    options = {anchor.share: _places(anchor, ends) for anchor in anchors}
    for end, near in ((0, anchors[:3]), (1, anchors[::-1][:3])):
        options.setdefault(end, _unnumbered_end(end, near, ends))
    if ends.sweep == TURN:  # Both ends are one place, whatever ticks lie near.
        options |= {end: [_Place(end, TICK_SD / 2, 0)] for end in (0, 1)}
    shares = sorted(options)
    rough = np.array([anchor.at for anchor in anchors])
    even = np.interp(
        [a.share for a in anchors], (anchors[0].share, anchors[-1].share), rough[[0, -1]]
    )
    kink_sd = _KINK_SD + _KINK_PER_WARP * float(np.sort(np.abs(rough - even))[-2:].mean())
    chosen = _smoothest(shares, [options[share] for share in shares], kink_sd)
    places, sds = _smoothed(shares, chosen, kink_sd)
    pitch = np.maximum(np.gradient(places, shares), _FLATTEST)
    columns = places * ends.sweep, np.array(shares), sds / pitch, _bends(places, shares)
    return list(map(Knot, *(column.tolist() for column in columns)))


def _bends(places: Array, shares: list[float]) -> Array:
    """A scale is taken to curve between two knots as much as it does at both of them."""
    slopes = np.diff(shares) / np.maximum(np.diff(places), TICK_SD)
    kinks = np.abs(np.diff(np.log(slopes)))
    either = np.minimum(np.append(kinks, np.inf), np.append(np.inf, kinks)) if len(kinks) else 0
    return np.append(slopes * either / 4, 0)


def _places(anchor: Anchor, ends: Ends) -> list[_Place]:
    centre, at_end = anchor.centre, anchor.share in (0, 1)
    spread = _END_OFFSET_SD if at_end else _TICK_OFFSET_SD
    ticks = [(tick, 0.0) for tick in anchor.ticks]
    if at_end:
        others = (tick for tick in ticks if abs(tick[0] - anchor.share) > _SAME_TICK)
        ticks = [*((place.at, place.cost) for place in _seen_end(int(anchor.share), ends)), *others]
    return [
        _Place(centre, _END_NUMERAL_SD if at_end else NUMERAL_SD, _NO_TICK_COST),
        *(_Place(at, TICK_SD, cost + _surprise(at - centre, spread)) for at, cost in ticks),
    ]


def _unnumbered_end(end: int, near: Sequence[Anchor], ends: Ends) -> list[_Place]:
    """Where MacuNet saw it, or where the nearest numerals would put it."""
    first, last = near[0].at, near[-1].at
    left = end - near[0].share
    carried = first + left * (last - first) / (near[-1].share - near[0].share)
    unseen = _Place(carried, TICK_SD + _CARRIED_SD * abs(left), _UNSEEN_END_COST)
    return [unseen, *_seen_end(end, ends)]


def _seen_end(end: int, ends: Ends) -> list[_Place]:
    heat = (ends.first_heat, ends.last_heat)[end]
    places = [_Place(end, TICK_SD, -_END_WORTH * heat)] if heat > SEEN_END else []
    needle = math.inf if end or ends.needle is None else ends.share_at(ends.needle)
    if places and abs(needle) < _DISPLACED[0]:
        # A needle that rests there bears the end out.
        return [_Place(needle / 2, TICK_SD, -_END_WORTH * (heat + _HIDDEN_END))]
    if places and 0 < needle < _DISPLACED[1]:
        places.append(_Place(needle, TICK_SD, -_END_WORTH * _HIDDEN_END))
    return places


def _surprise(miss: float, sd: float) -> float:
    """Student's t, with two degrees of freedom."""
    return 1.5 * math.log1p(miss * miss / (2 * sd * sd))


def _smoothest(shares: list[float], options: list[list[_Place]], kink_sd: float) -> list[_Place]:
    """Dynamic programming over pairs of places, since a kink takes three."""
    paths = [(a.cost + b.cost, [a, b]) for a in options[0] for b in options[1] if a.at < b.at]
    for index in range(2, len(shares)):
        part = (shares[index - 1] - shares[index - 2]) / (shares[index] - shares[index - 2])
        best: dict[tuple[_Place, _Place], tuple[float, list[_Place]]] = {}
        for cost, path in paths:
            a, b = path[-2:]
            for c in options[index]:
                kink = b.at - a.at - part * (c.at - a.at)
                sd = math.hypot(kink_sd, b.sd, (1 - part) * a.sd, part * c.sd)
                surprise = _surprise(kink, sd) + 0.5 * math.log(sd / TICK_SD)
                if index == 2 and kink < 0:
                    surprise = min(surprise, _SQUEEZE_COST)
                total = cost + c.cost + surprise + (math.inf if c.at <= b.at else 0)
                if total < best.get((b, c), (math.inf,))[0]:
                    best[b, c] = total, [*path, c]
        paths = list(best.values())
    return min(paths, default=(0, [places[0] for places in options]))[1]


def _smoothed(shares: list[float], chosen: list[_Place], kink_sd: float) -> tuple[Array, Array]:
    """Places and their deviations, by least squares in which a clear kink counts for little."""
    seen, sds, _ = np.array(chosen).T
    steps = np.diff(shares)
    kinks = np.zeros((len(steps) - 1, len(shares)))
    rows, part = np.arange(len(kinks)), steps[:-1] / (steps[:-1] + steps[1:])
    kinks[rows, rows], kinks[rows, rows + 1], kinks[rows, rows + 2] = part - 1, 1, -part
    places = seen
    for _ in range(3):
        weights = 1 / (kink_sd**2 + 0.5 * np.square(kinks @ places))
        covariance = np.linalg.inv(np.diag(sds**-2) + (kinks.T * weights) @ kinks)
        places = covariance @ (seen / sds**2)
    rising = np.maximum.accumulate(places) + 1e-9 * np.arange(len(places))
    return rising, np.hypot(np.sqrt(covariance.diagonal()), TICK_SD / 2)
