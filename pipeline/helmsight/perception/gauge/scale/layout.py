"""Where along the scale its ends and its numerals lie."""

from collections.abc import Iterator, Sequence

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.units import parse_unit
from helmsight.perception.gauge.geometry.ends import TURN, Ends, _sweep, signed
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.scale.matching import Mark, meanings
from helmsight.perception.gauge.text.recogniser import NUMBER_AND_UNIT, Printed

_TICK_REACH = 0.075  # Of the sweep.
_WORD_AS_NUMERAL = 0.3
_AS_DIGITS = str.maketrans("OI/", "011")


def other_ends(marks: Sequence[Mark], ends: Ends, low: float, high: float) -> Iterator[Ends]:
    """Where the numerals put the ends, for when MacuNet has missed them."""
    meant = [
        (share, worth * mark.confidence, ends.start + mark.position)
        for mark in marks
        for share, worth in meanings(mark.text, low, high)
    ]
    first, last = (
        [(worth, angle) for share, worth, angle in meant if share == end] for end in (0, 1)
    )
    if first and last:
        start = max(first)[1]
        yield Ends(start, _sweep(start, max(last)[1]))
    if len(meant) < 4:
        return
    # A scale that closes on itself shows no ends, but its numerals agree on where it starts.
    shares, _, angles = np.array(meant).T
    starts = angles - TURN * shares
    offsets = signed(starts - starts[:, None])
    agreeing = np.abs(offsets) < 0.06
    best = agreeing.sum(1).argmax()
    if agreeing[best].sum() >= 4 and np.ptp(shares[agreeing[best]]) >= 0.5:
        yield Ends(float(starts[best] + offsets[best, agreeing[best]].mean()), TURN)


def place_numerals(
    numerals: Sequence[Printed], majors: Array, face: Face, ends: Ends
) -> list[Mark]:
    """Put each numeral on the long tick that it labels, if there is one."""
    if not numerals:
        return []
    angles, radii = face.polar(np.array([numeral.centre for numeral in numerals]))
    tick_angles, tick_radii = face.polar(majors)
    turns = signed(tick_angles - angles[:, None])
    distances = np.abs(turns) + 0.25 * np.maximum(np.abs(tick_radii - radii[:, None]) - 0.25, 0)
    lead = max(np.pi - ends.sweep / 2, 0.15)
    positions = (angles - ends.start + lead) % TURN - lead
    marks = []
    for index, numeral in enumerate(numerals):
        near = sorted(zip(distances[index].tolist(), turns[index].tolist(), strict=True))[:3]
        snap = near[0][1] if near and near[0][0] < min(0.035 * ends.sweep, 0.14) else 0.0
        ticks = [turn for distance, turn in near if distance < _TICK_REACH * ends.sweep]
        trust = 1 if numeral.is_numeral else _WORD_AS_NUMERAL
        readings = [(_as_number(text), chance * trust) for text, chance in numeral.readings.items()]
        text, confidence = readings[0] if readings else ("?", 0)
        marks.append(
            Mark(
                text,
                confidence,
                float(positions[index] + snap),
                float(radii[index]),
                snap,
                ticks,
                readings,
            )
        )
    return marks


def _as_number(text: str) -> str:
    """Without a unit that follows it, as in 50lb, and with letters that are surely digits."""
    match = NUMBER_AND_UNIT.fullmatch(text)
    return (match[1] if match and parse_unit(match[2]) else text).translate(_AS_DIGITS)
