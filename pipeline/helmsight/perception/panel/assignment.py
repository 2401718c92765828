"""Which instrument is whose, among gauges that have no box."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from helmsight.core.arrays import Box, Point
from helmsight.perception.panel.boxes import SAME_PLACE, centre, overlap

_SAME_MIDDLE = 0.15  # Of the shortest side of either box.

Gauge = TypeVar("Gauge")


class Spot(NamedTuple):
    """Where an instrument was read."""

    box: Box
    pivot: Point | None = None

    def is_same(self, other: "Spot") -> bool:
        """A loose box and a tight one overlap as little as a dial's and its sub-dial's do."""
        a, b = self.box, other.box
        if a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3]:
            return False
        reach = _SAME_MIDDLE * min(a[2] - a[0], a[3] - a[1], b[2] - b[0], b[3] - b[1])
        if self.pivot and other.pivot:
            return math.dist(self.pivot, other.pivot) < reach
        return overlap(a, b) > SAME_PLACE or math.dist(centre(a), centre(b)) < reach


def assign(options: Mapping[Gauge, Sequence[Spot]]) -> dict[Gauge, Spot]:
    """Each gauge that has the same instrument in every way of serving as many as can be served."""
    seen: list[Spot] = []
    spots = {gauge: {_number(x, seen): x for x in own} for gauge, own in options.items()}
    choices = {gauge: set(own) for gauge, own in spots.items()}
    best = _most_pairs(choices)
    return {
        gauge: spots[gauge][number]
        for number, gauge in best.items()
        if len(_most_pairs(choices | {gauge: choices[gauge] - {number}})) < len(best)
    }


def _number(spot: Spot, seen: list[Spot]) -> int:
    """The instrument's index in `seen`, which grows if it is new."""
    for number, other in enumerate(seen):
        if spot.is_same(other):
            return number
    seen.append(spot)
    return len(seen) - 1


def _most_pairs(choices: Mapping[Gauge, set[int]]) -> dict[int, Gauge]:
    """A largest matching, by augmenting paths: the gauge of each instrument."""
    owners: dict[int, Gauge] = {}

    def serve(gauge: Gauge, tried: set[int]) -> bool:
        if free := choices[gauge] - owners.keys():
            owners[min(free)] = gauge
            return True
        for number in sorted(choices[gauge]):
            if number not in tried:
                tried.add(number)
                if serve(owners[number], tried):
                    owners[number] = gauge
                    return True
        return False

    for gauge in choices:
        serve(gauge, set())
    return owners
