"""Matching a dial's numerals to its known range.

Each numeral may mean several values: as read, with an unprinted minus sign, or with a lost
decimal point. The scale is the chain of such meanings that rises smoothly along one ring of the
dial, from one end to the other. Misreads, serial numbers and the other ring of a dual scale
fall off the chain.

Positions are radians clockwise from the scale's first end. Shares run from 0 at that end to 1
at the last, so on an anticlockwise dial share 0 is the maximum.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_LETTERS = {"E": 0.0, "L": 0.0, "C": 0.0, "F": 1.0, "H": 1.0}

# A range may be given in full where the dial prints it with a multiplier, such as x1000.
_MULTIPLIERS = (1, 10, 100, 1000)

_ANTICLOCKWISE_COST = 0.6
_MULTIPLIER_COST = 0.6


@dataclass(frozen=True)
class Mark:
    """A numeral's place on the dial."""

    text: str
    confidence: float
    position: float
    radius: float
    on_tick: bool


@dataclass(frozen=True)
class Anchor:
    mark: Mark
    share: float
    worth: float


@dataclass(frozen=True)
class Chain:
    anchors: tuple[Anchor, ...]
    score: float
    clockwise: bool = True


def match_range(marks: Sequence[Mark], sweep: float, low: float, high: float) -> list[Chain]:
    """The best clockwise chain and the best anticlockwise one, the better first."""
    chains = []
    for clockwise in (True, False):
        best = Chain((), 0.0, clockwise)
        for multiplier in _MULTIPLIERS:
            anchors = [
                Anchor(mark, share if clockwise else 1 - share, worth * mark.confidence)
                for mark in marks
                for share, worth in _meanings(mark.text, low / multiplier, high / multiplier)
            ]
            anchors = [
                a for a in anchors if abs(a.share - a.mark.position / sweep) < 0.6 * a.worth + 0.1
            ]
            cost = _ANTICLOCKWISE_COST * (not clockwise) + _MULTIPLIER_COST * (multiplier > 1)
            found, score = _best_chain(anchors, sweep)
            if score - cost > best.score:
                best = Chain(found, score - cost, clockwise)
            if (high - low) / multiplier < 20:
                break
        chains.append(best)
    return sorted(chains, key=lambda chain: -chain.score)


def number(text: str) -> float | None:
    try:
        return None if "E" in text else float(text)
    except ValueError:
        return None


def _meanings(text: str, low: float, high: float) -> Iterator[tuple[float, float]]:
    """Shares of the range that a text may stand for, and how much each reading is worth."""
    if text in _LETTERS:
        yield _LETTERS[text], 1.0
    value = number(text)
    if value is None:
        return
    readings = {-value: 0.85 if value > 0 else 0.5, value: 1.0}
    digits = text.lstrip("-")
    if "." not in digits and value and (len(digits) > 1 or high - low < 2):
        lost = value / 10 ** max(len(digits) - 1, 1)
        worth = 0.9 if digits[0] == "0" else 0.5
        readings = {lost: worth, -lost: 0.8 * worth} | readings
    for reading, worth in readings.items():
        share = (reading - low) / (high - low)
        if -1e-6 < share < 1 + 1e-6:
            yield min(max(share, 0), 1), worth


def _best_chain(anchors: list[Anchor], sweep: float) -> tuple[tuple[Anchor, ...], float]:
    """Dynamic programming over links, because a link's cost depends on the one before it."""
    anchors = sorted(anchors, key=lambda anchor: anchor.mark.position)
    best: tuple[tuple[Anchor, ...], float] = ((), 0.0)
    # For each anchor, the chains that end on it: (log slope of the last link, score, anchors).
    endings: list[list[tuple[float, float, tuple[Anchor, ...]]]] = []
    for anchor in anchors:
        here = []
        for earlier, chains in zip(anchors, endings, strict=False):
            rise, run = anchor.share - earlier.share, anchor.mark.position - earlier.mark.position
            if rise <= 0 or not 0.15 < run / sweep / rise < 3:
                continue
            slope = math.log(run / sweep / rise)
            step = abs(anchor.mark.radius - earlier.mark.radius)
            gain = anchor.worth - 12 * max(step - 0.09, 0)
            start = earlier.worth - _end_cost(earlier.share, earlier.mark.position / sweep, slope)
            score, chain = start - 0.3 * abs(slope), (earlier,)
            for before, total, path in chains:
                # A meter's first interval is often squeezed.
                squeezed = len(path) == 2 and path[0].share == 0 and slope > before
                total -= (0.6 if squeezed else 4) * max(abs(slope - before) - 0.06, 0)
                if total > score:
                    score, chain = total, path  # type: ignore[assignment]
            here.append((slope, score + gain, (*chain, anchor)))
            ending = _end_cost(1 - anchor.share, 1 - anchor.mark.position / sweep, slope)
            if score + gain - ending > best[1]:
                best = ((*chain, anchor), score + gain - ending)
        endings.append(sorted(here, key=lambda entry: -entry[1])[:4])
    return best


def _end_cost(share_left: float, sweep_left: float, slope: float) -> float:
    """For a chain that, carried on, would not reach the range's end at the scale's end."""
    return min(
        5 * max(abs(sweep_left - share_left * math.exp(slope)) - 0.03, 0),
        0.7 + 1.3 * (share_left > 0),
    )
