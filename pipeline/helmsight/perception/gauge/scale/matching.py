"""Matching a dial's numerals to its known range.

Each numeral may mean several values: as read, with an unprinted minus sign, or with a lost
decimal point. The scale is the chain of such meanings that rises smoothly along one ring of the
dial, from one end to the other. Misreads, serial numbers and the other ring of a dual scale
fall off the chain.

Positions are radians clockwise from the scale's first end. Shares run from 0 at that end to 1
at the last, so on an anticlockwise dial share 0 is the maximum.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)")
_LETTERS = {"E": 0.0, "L": 0.0, "C": 0.0, "F": 1.0, "H": 1.0}

# A range may be given in full where the dial prints it with a multiplier, such as x1000.
_MULTIPLIERS = (1, 10, 100, 1000)

# Costs, against a worth of about 1 for each numeral on a chain.
_ANTICLOCKWISE_COST = 0.6
_MULTIPLIER_COST = 0.6
_RING_COST = 12.0  # For each radius by which neighbours differ, beyond `_RING_WIDTH`.
_RING_WIDTH = 0.09
_KINK_COST = 4.0  # For each unit by which the log of the spacing changes, beyond `_KINK_SLACK`.
_KINK_SLACK = 0.12
_SQUEEZE_COST = 0.6  # In its place after the first interval, which meters often squeeze.
_BEAM = 4


class Mark(NamedTuple):
    """A numeral's place on the dial."""

    text: str
    confidence: float
    position: float
    radius: float
    snap: float = 0.0
    """How far its position was moved, to lie on the nearest long tick."""
    ticks: Sequence[float] = ()
    """How far from the numeral itself each long tick lies that it may label."""
    readings: Sequence[tuple[str, float]] = ()
    """All that it may say, with the chances."""


class Anchor(NamedTuple):
    mark: Mark
    share: float
    worth: float


@dataclass(frozen=True)
class Chain:
    anchors: tuple[Anchor, ...] = ()
    score: float = 0.0
    clockwise: bool = True


class _Path(NamedTuple):
    score: float
    log_slope: float
    """Of its last link; 0 for a scale that runs evenly from end to end."""
    anchors: tuple[Anchor, ...]


def match_range(marks: Sequence[Mark], sweep: float, low: float, high: float) -> list[Chain]:
    """The best clockwise chain and the best anticlockwise one, the better first."""
    best = {True: Chain(), False: Chain(clockwise=False)}
    marks = sorted(marks, key=lambda mark: mark.position)
    for multiplier in _MULTIPLIERS:
        if multiplier > 1 and (high - low) / multiplier < 2:
            break
        options = [
            (mark, *meaning)
            for mark in marks
            for meaning in meanings(mark.text, low / multiplier, high / multiplier)
        ]
        for clockwise in best:
            anchors = []
            for mark, share, worth in options:
                share = share if clockwise else 1 - share
                # The less likely a meaning, the nearer it must lie to where it is expected.
                if abs(share - mark.position / sweep) < 0.6 * worth**2:
                    anchors.append(Anchor(mark, share, worth * mark.confidence))
            cost = 0 if clockwise else _ANTICLOCKWISE_COST
            cost += _MULTIPLIER_COST if multiplier > 1 else 0
            path = _best_path(anchors, sweep)
            if path.score - cost > best[clockwise].score:
                best[clockwise] = Chain(path.anchors, path.score - cost, clockwise)
    return sorted(best.values(), key=lambda chain: -chain.score)


def number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def meanings(text: str, low: float, high: float) -> Iterator[tuple[float, float]]:
    """Shares of the range that a text may stand for, and how much each reading is worth."""
    if text in _LETTERS:
        yield _LETTERS[text], 1.0
    value = number(text)
    if value is None:
        return
    readings = {-value: 0.9 if value > 0 else 0.5, value: 1.0}
    digits = text.lstrip("-")
    if "." not in digits and value and (len(digits) > 1 or high - low < 2):
        lost = value / 10 ** max(len(digits) - 1, 1)
        worth = 0.9 if digits[0] == "0" else 0.5
        readings = {lost: worth, -lost: 0.8 * worth} | readings
    for reading, worth in readings.items():
        share = round((reading - low) / (high - low), 6)
        # No dial prints a numeral just short of its end, but a stop pin there may read as one.
        if share in (0, 1) or 0.04 < share < 0.96:
            yield share, worth


def _best_path(anchors: list[Anchor], sweep: float) -> _Path:
    """Dynamic programming over links, because a link's cost depends on the one before it."""
    best = _Path(0.0, 0.0, ())
    endings: list[list[_Path]] = []
    for anchor in anchors:
        here = []
        for earlier, paths in zip(anchors, endings, strict=False):
            rise = anchor.share - earlier.share
            run = (anchor.mark.position - earlier.mark.position) / sweep
            if rise <= 0 or not 0.15 < run / rise < 3:
                continue
            slope = math.log(run / rise)
            opening = _end_cost(earlier.share, earlier.mark.position / sweep, slope, first=True)
            score = earlier.worth - opening - 0.3 * abs(slope)
            before: tuple[Anchor, ...] = (earlier,)
            for path in paths:
                squeezed = len(path.anchors) == 2 and path.anchors[0].share == 0
                weight = _SQUEEZE_COST if squeezed and slope > path.log_slope else _KINK_COST
                total = path.score - weight * max(abs(slope - path.log_slope) - _KINK_SLACK, 0)
                if total > score:
                    score, before = total, path.anchors
            step = abs(anchor.mark.radius - earlier.mark.radius)
            score += anchor.worth - _RING_COST * max(step - _RING_WIDTH, 0)
            here.append(_Path(score, slope, (*before, anchor)))
            score -= _end_cost(1 - anchor.share, 1 - anchor.mark.position / sweep, slope)
            if score > best.score:
                best = here[-1]._replace(score=score)
        endings.append(sorted(here, key=lambda path: -path.score)[:_BEAM])
    return best


def _end_cost(
    share_left: float, sweep_left: float, log_slope: float, *, first: bool = False
) -> float:
    """For a chain that, carried on, would not reach the range's end at the scale's end."""
    spare = sweep_left - share_left * math.exp(log_slope)
    if share_left == 0:
        # Its end numeral is read. The scale may go on, as on a compound or a dual one.
        return min(5 * max(abs(spare) - 0.03, 0), 0.7)
    if abs(spare) > (0.25 if first else 0.15):
        return math.inf
    return 8 * max(abs(spare) - 0.03, 0)
