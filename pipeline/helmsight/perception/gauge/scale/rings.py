"""The scale solver: which numerals belong together, and what they mean.

A ring is a run of numerals at one radius whose values keep pace with their places. It is grown from
a pair of neighbours, one numeral at a time, so that uneven spacing is followed. A numeral joins it
by any value that it may mean; serial numbers and misreads mean none that fits.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from statistics import median
from typing import NamedTuple

from helmsight.perception.gauge.geometry.ends import TURN
from helmsight.perception.gauge.scale.numerals import Numeral

RING_WIDTH = 0.13
"""Radii, between neighbours."""
ANTICLOCKWISE_COST = 0.3
"""A cost is set against the worth of the numerals, which is up to 1 for each."""

_SKIP_COST = 0.1  # For each step whose numeral is missing.
_ODD_STEP_COST = 0.35  # Of tenths or thirds, as in 150, 200, 230 and in -1, 0, 3.
_NEEDLESS_POINT_COST = 0.45  # Whole numbers are not printed as 6.0, so none has lost its point.
_STRAY_COST = 0.3  # For each ring's width by which a numeral lies in or out, beyond the first.
_UNEVEN_COST = 1.0  # For each unit of change in pitch beyond `_EVEN`.
_LEAST_WORTH, _LEAST_SEED = 0.05, 1.1  # Of a stop, and of the first two together.

# Changes of pitch, as logarithms: free; at most; and at most beside zero, where meters squeeze
# their first interval and a compound gauge changes its unit.
_EVEN, _UNEVEN, _SQUEEZED = 0.12, 0.6, 1.3
_MOST_STEPS = 4
_GAP_RAD = (0.05, 2.5)  # Between neighbours.
_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_DECADE_STEPS = ((1, 2), (2, 5), (5, 10), (1, 3), (3, 10), (1, 10))
_ON_EVEN_SCALE = 0.06  # Sweeps.


class Stop(NamedTuple):
    """A numeral on a ring. Its position has whole turns added, so that positions rise."""

    numeral: Numeral
    position: float
    value: float
    worth: float


@dataclass(frozen=True)
class Ring:
    stops: tuple[Stop, ...]
    step: float
    """Of the `level`, going clockwise."""
    score: float
    is_log: bool = False

    @cached_property
    def values(self) -> dict[Numeral, float]:
        return {stop.numeral: stop.value for stop in self.stops}

    @cached_property
    def radius(self) -> float:
        return median(numeral.radius for numeral in self.values)

    def grows_from(self, first: Stop, second: Stop, step: float) -> bool:
        """Whether to grow that pair would give nothing better."""
        has_both = (
            self.values.get(first.numeral) == first.value
            and self.values.get(second.numeral) == second.value
        )
        return has_both and (self.is_log or abs(step) >= abs(self.step))

    def agrees(self, other: "Ring") -> bool:
        """Whether the numerals that both have mostly mean the same, but for their signs."""
        shared = self.values.keys() & other.values.keys()
        same = sum(abs(self.values[x]) == abs(other.values[x]) for x in shared)
        return 2 * same > len(shared) or 2 * len(shared) <= len(other.stops)


def level(value: float, is_log: bool) -> float:
    """What rises evenly along the scale."""
    return math.log10(value) if is_log else value


def find_rings(numerals: Sequence[Numeral], room: tuple[float, float]) -> list[Ring]:
    """Every ring between those positions, the best first. They may contradict each other."""
    legible = [x for x in numerals if x.meanings and room[0] < x.position < room[1]]
    rings: list[Ring] = []
    for first, second, is_log in _seeds(legible):
        step = round(level(second.value, is_log) - level(first.value, is_log), 6)
        if any(ring.grows_from(first, second, step) for ring in rings):
            continue
        stops = [first, second]
        for way in (1, -1):
            while stop := _next(legible, stops, step * way, way, is_log):
                if not room[0] < stop.position < room[1]:
                    break
                stops.append(stop)
                if not is_log and round(2 * (stop.value - first.value) / step, 3) % 1:
                    break
            stops.reverse()
        score = sum(stop.worth for stop in stops) - ANTICLOCKWISE_COST * (step < 0)
        if step % 1 == 0:
            pointless = sum(stop.numeral.clear == 10 * abs(stop.value) > 0 for stop in stops)
            score -= _NEEDLESS_POINT_COST * pointless
        # The values of a logarithmic scale are so few that three of them prove nothing.
        if second.position < room[1] and len(stops) > 3 * is_log:
            rings.append(Ring(tuple(stops), step, score, is_log))
    return sorted(rings, key=lambda ring: -ring.score)


def ring_between(numerals: Sequence[Numeral], sweep: float, first: float, last: float) -> Ring:
    """The numerals that bear out an even scale with those values at its ends, however few."""
    stops: dict[float, Stop] = {}
    for numeral in sorted(numerals, key=lambda numeral: numeral.position):
        for value, worth in numeral.meanings.items():
            share = (value - first) / (last - first)
            is_there = 0 <= share <= 1 and abs(share - numeral.position / sweep) < _ON_EVEN_SCALE
            # No dial prints a numeral just short of its end, but a stop pin there may read as one.
            is_apart = share in (0, 1) or _ON_EVEN_SCALE / 2 < share < 1 - _ON_EVEN_SCALE / 2
            if is_there and is_apart and all(share > earlier for earlier in stops):
                stops[share] = Stop(numeral, numeral.position, value, worth)
                break
    score = sum(stop.worth for stop in stops.values()) - ANTICLOCKWISE_COST * (last < first)
    return Ring(tuple(stops.values()), last - first, score)


def _seeds(numerals: Sequence[Numeral]) -> Iterator[tuple[Stop, Stop, bool]]:
    """Neighbours at one radius that lie a round step apart; and whether it is one of a decade."""
    numerals = [x for x in numerals if x.is_legible]
    for numeral in numerals:
        gaps = {
            other: (other.position - numeral.position) % TURN
            for other in numerals
            if abs(other.radius - numeral.radius) < RING_WIDTH
        }
        ahead = [other for other, gap in gaps.items() if _GAP_RAD[0] < gap < _GAP_RAD[1]]
        for other in sorted(ahead, key=gaps.__getitem__)[:2]:
            for one, two in product(numeral.meanings.items(), other.meanings.items()):
                for is_log in _spacings(one[0], two[0]) if one[1] + two[1] > _LEAST_SEED else ():
                    second = Stop(other, numeral.position + gaps[other], *two)
                    yield Stop(numeral, numeral.position, *one), second, is_log


@lru_cache(4096)
def _spacings(value: float, later: float) -> tuple[bool, ...]:
    """False if they are neighbours on an even scale, and True if on a logarithmic one."""

    def leading(x: float, of: float) -> float:
        return round(x / 10.0 ** math.floor(math.log10(of) + 1e-9), 3)

    step = round(abs(later - value), 6)
    is_even = step and leading(step, step) in _ROUND_STEPS and round(2 * value / step, 3) % 1 == 0
    is_log = value > 0 and (leading(value, value), leading(later, value)) in _DECADE_STEPS
    return (False,) * bool(is_even) + (True,) * is_log


def _next(
    numerals: Sequence[Numeral], stops: list[Stop], step: float, way: int, is_log: bool
) -> Stop | None:
    """The nearest numeral that carries the stops on, clockwise or (`way` -1) anticlockwise."""
    before, last = stops[-2:]
    here = level(last.value, is_log)
    pitch = abs((last.position - before.position) / (here - level(before.value, is_log)) * step)
    room = TURN + _GAP_RAD[0] - abs(last.position - stops[0].position)
    room = min(room, _MOST_STEPS * pitch * math.exp(2 * _EVEN))
    best, best_merit = None, -math.inf
    for numeral in numerals:
        gap = (numeral.position - last.position) * way % TURN
        if not _GAP_RAD[0] < gap < room:
            continue
        if (stray := abs(numeral.radius - last.numeral.radius) / RING_WIDTH) > 1 + gap / 2:
            continue
        for value, worth in numeral.meanings.items():
            if (value - last.value) * step <= 0 or (is_log and value <= 0):
                continue
            steps = round((level(value, is_log) - here) / step, 3)
            if not 0 < steps <= _MOST_STEPS or any(numeral is stop.numeral for stop in stops):
                continue
            # A step that is not whole is believed only of a clear numeral, at the end of a series.
            if steps % 1 and not is_log and (numeral.clear is None or len(stops) < 3):
                continue
            change = math.log(gap / steps / pitch)
            beside_zero = last.value == 0 or (value if change < 0 else before.value) == 0
            is_first = change < 0 and way < 0 and abs(numeral.position) < _EVEN
            worth -= _spacing_cost(steps, abs(change), beside_zero or is_first, is_log)
            worth -= _STRAY_COST * max(stray - 1, 0)
            # To pass a numeral over is to lose its worth.
            if worth > _LEAST_WORTH and worth - steps > best_merit:
                best, best_merit = (
                    Stop(numeral, last.position + way * gap, value, worth),
                    worth - steps,
                )
    return best


def _spacing_cost(steps: float, change: float, may_be_squeezed: bool, is_log: bool) -> float:
    """Only the very next value in the series can show that a scale is uneven."""
    cost = _UNEVEN_COST * max(change - _EVEN, 0)
    if steps == 1 and may_be_squeezed and change < _SQUEEZED:
        return min(cost, 2 * _EVEN)
    if change > (_UNEVEN if steps == 1 and not is_log else 2 * _EVEN):
        return math.inf
    if is_log or steps % 1 == 0 or steps == 0.5:
        return cost + _SKIP_COST * abs(steps - 1)
    return cost + _ODD_STEP_COST if steps < 2 and round(30 * steps, 1) % 1 == 0 else math.inf
