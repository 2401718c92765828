"""Finding scales among a dial's numerals, with no range given.

A ring is a run of numerals at one radius whose values step evenly. It is grown from a pair of
neighbours, one step at a time, so that uneven spacing is followed. A numeral joins it by any value
that it may mean; serial numbers and misreads mean none that fits.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from helmsight.perception.gauge.scale.matching import Mark, number

TURN = 2 * math.pi

# The chance that the text net gives no sign of a mark that is printed.
_LOST_POINT = 0.04
_LOST_LEADING_POINT = 0.01
# A numeral's worth is about 1, less this for each factor of e by which its meaning is unlikely.
_DOUBT_COST = 0.2
_UNPRINTED_MINUS_COST = 0.1
_STRAY_MINUS_COST = 0.7
_ANTICLOCKWISE_COST = 0.3
_NEEDLESS_POINT_COST = 0.45
_SKIP_COST = 0.1  # For each step whose numeral is missing.

_RING_WIDTH = 0.13  # Radii, between neighbours.
_MOST_SKIPPED = 3
# The logarithm of the ratio by which neighbouring intervals may differ.
_EVEN, _UNEVEN = 0.12, 0.45
_UNEVEN_COST = 1.3
# A full vacuum in inches, centimetres and millimetres of mercury, and that unit in psi or bar.
_MERCURY = ((30, 0.49115), (30, 0.03386), (76, 0.013332), (760, 0.0013332))
_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


class Stop(NamedTuple):
    """A numeral on a ring. Its position has whole turns added, so that positions rise."""

    mark: int
    """Its index."""
    position: float
    value: float
    worth: float


@dataclass(frozen=True)
class Ring:
    stops: tuple[Stop, ...]
    step: float
    """Of the value, going clockwise."""
    score: float
    radius: float

    def indices(self) -> set[int]:
        return {stop.mark for stop in self.stops}

    def agrees(self, other: "Ring") -> bool:
        """Whether the numerals that both have mostly mean the same, but for their signs."""
        own = {stop.mark: abs(stop.value) for stop in self.stops}
        same = [own[s.mark] == abs(s.value) for s in other.stops if s.mark in own]
        return 2 * sum(same) > len(same) or 2 * len(same) <= len(other.stops)


def values_of(mark: Mark) -> dict[float, float]:
    """The values that a numeral may mean, and what each is worth."""
    chances: dict[float, float] = {}
    for text, chance in mark.readings or [(mark.text, mark.confidence)]:
        if (value := number(text)) is None:
            continue
        digits = text.lstrip("-")
        options = {value: 1.0}
        if "." not in digits and value:
            if digits[0] == "0":
                options = {value: _LOST_POINT, value / 10 ** (len(digits) - 1): 1.0}
            elif len(digits) <= 3:
                lost = _LOST_POINT if len(digits) > 1 else _LOST_LEADING_POINT
                options[value / 10 ** max(len(digits) - 1, 1)] = lost
        for meant, share in options.items():
            chances[round(meant, 6)] = chances.get(round(meant, 6), 0) + chance * share
    worths = {value: 1 + _DOUBT_COST * math.log(chance) for value, chance in chances.items()}
    for value, worth in list(worths.items()):
        flipped = worth - (_UNPRINTED_MINUS_COST if value > 0 else _STRAY_MINUS_COST)
        worths[-value] = max(flipped, worths.get(-value, -1))
    return {value: worth for value, worth in worths.items() if worth > 0}


def find_rings(marks: Sequence[Mark], within: tuple[float, float] | None = None) -> list[Ring]:
    """Every ring that the numerals allow, the best first. They may contradict each other.

    Rings keep `within` those positions. Without them, they may run round the whole face.
    """
    first_rad, last_rad = within or (-math.inf, math.inf)
    values = [values_of(mark) if first_rad < mark.position < last_rad else {} for mark in marks]
    rings: list[Ring] = []
    grown: set[tuple[int, float, int, float]] = set()
    for first, second, step in _seeds(marks, values):
        if (
            first.mark,
            first.value,
            second.mark,
            second.value,
        ) in grown or second.position > last_rad:
            continue
        stops = [first, second]
        for way in (1, -1):
            while (stop := _next(marks, values, stops, step * way, way)) and (
                first_rad < stop.position < last_rad
            ):
                stops.append(stop)
            stops.reverse()
        grown.update((a.mark, a.value, b.mark, b.value) for a, b in pairwise(stops))
        stops = _with_vacuum(marks, stops) if step > 0 else stops
        score = sum(stop.worth for stop in stops) - (_ANTICLOCKWISE_COST if step < 0 else 0)
        # Whole numbers are not printed as 6.0, so no point has been lost from them.
        pointless = sum(number(marks[s.mark].text) == 10 * abs(s.value) > 0 for s in stops)
        score -= _NEEDLESS_POINT_COST * pointless if step % 1 == 0 else 0
        radii = sorted(marks[stop.mark].radius for stop in stops)
        rings.append(Ring(tuple(stops), step, score, radii[len(radii) // 2]))
    return sorted(rings, key=lambda ring: -ring.score)


def _with_vacuum(marks: Sequence[Mark], stops: list[Stop]) -> list[Stop]:
    """A compound gauge numbers its vacuum in mercury. Gives that side in the other side's unit."""
    above = [stop for stop in stops if stop.value >= 0]
    if len(above) < 3 or above[0].value:
        return stops
    zero, last = above[0], above[-1]
    pitch, radius = (last.position - zero.position) / last.value, marks[zero.mark].radius
    numerals = [
        (index, (zero.position - mark.position) % TURN, abs(number(mark.text) or 0))
        for index, mark in enumerate(marks)
        if mark.confidence > 0.6 and abs(mark.radius - radius) < 1.5 * _RING_WIDTH
    ]
    room = TURN - last.position + zero.position - 0.1
    for full, factor in _MERCURY:
        below = {
            value: Stop(index, zero.position - gap, round(-value * factor, 4), 0.95)
            for index, gap, value in numerals
            if 0 < value <= full and gap < room and abs(gap / (value * factor * pitch) - 1) < 0.12
        }
        if len(below) >= max(len(stops) - len(above), 1 if full in below else 2):
            return [*(below[value] for value in sorted(below, reverse=True)), *above]
    return stops


def _seeds(
    marks: Sequence[Mark], values: list[dict[float, float]]
) -> Iterator[tuple[Stop, Stop, float]]:
    """Neighbours at one radius that lie a round step apart, each on a multiple of it."""
    legible = [index for index, meant in enumerate(values) if meant]
    for index in legible:
        mark = marks[index]
        ahead = [
            ((marks[other].position - mark.position) % TURN, other)
            for other in legible
            if abs(marks[other].radius - mark.radius) < _RING_WIDTH
        ]
        for gap, other in sorted(pair for pair in ahead if 0.08 < pair[0] < 2.5)[:2]:
            for value, worth in values[index].items():
                for later, later_worth in values[other].items():
                    step = round(later - value, 6)
                    if worth + later_worth > 1.1 and _is_round(step, value):
                        second = Stop(other, mark.position + gap, later, later_worth)
                        yield Stop(index, mark.position, value, worth), second, step


@lru_cache(4096)
def _is_round(step: float, value: float) -> bool:
    if not step or abs(value) > 60 * abs(step):
        return False
    digits = abs(step) / 10 ** math.floor(math.log10(abs(step)))
    return round(digits, 3) in _ROUND_STEPS and round(2 * value / step, 3) % 1 == 0


def _next(
    marks: Sequence[Mark],
    values: list[dict[float, float]],
    stops: list[Stop],
    step: float,
    way: int,
) -> Stop | None:
    """The numeral that best carries the stops on, clockwise or (`way` -1) anticlockwise."""
    before, last = stops[-2:]
    pitch = abs((last.position - before.position) / (last.value - before.value) * step)
    room = TURN + 0.05 - abs(last.position - stops[0].position)
    radius, taken = marks[last.mark].radius, {stop.mark for stop in stops}
    for count in (0.5, *range(1, _MOST_SKIPPED + 2)):
        value, best = round(last.value + count * step, 6), None
        for index, meant in enumerate(values):
            if value not in meant or index in taken:
                continue
            gap = (marks[index].position - last.position) * way % TURN
            stray = abs(marks[index].radius - radius) / _RING_WIDTH
            if not 0.04 < gap < room or stray > 1 + 0.25 * count:
                continue
            change = math.log(gap / count / pitch)
            # Meters squeeze their first interval, and a compound gauge changes unit at zero.
            squeezed = (value if change < 0 else before.value) == 0
            squeezed |= change < 0 and way < 0 and abs(marks[index].position) < 0.1
            at_zero = count == 1 and (squeezed or last.value == 0)
            if abs(change) > (1.3 if at_zero else _UNEVEN if count == 1 else 2 * _EVEN):
                continue
            cost = _UNEVEN_COST * min(max(abs(change) - _EVEN, 0), 0.2 if at_zero else 1)
            worth = meant[value] - cost - _SKIP_COST * abs(count - 1) - 0.3 * max(stray - 0.7, 0)
            if worth > (best.worth if best else 0.05):
                best = Stop(index, last.position + way * gap, value, worth)
        if best:
            return best
    return None
