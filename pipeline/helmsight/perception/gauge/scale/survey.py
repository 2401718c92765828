"""A dial's scales, from what is printed on it alone."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from helmsight.core.status import Status
from helmsight.core.units import Unit
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.scale.graduation import Scale, graduate, graduate_chain
from helmsight.perception.gauge.scale.layout import place_numerals
from helmsight.perception.gauge.scale.legend import Legend, assign_legends, read_legends
from helmsight.perception.gauge.scale.matching import Anchor, Chain, Mark, number
from helmsight.perception.gauge.scale.rings import TURN, Ring, Stop, find_rings
from helmsight.perception.gauge.text.recogniser import Printed

_CONFIRMED = 2.5  # A ring's score is about one for each numeral on it.
_CLEARLY_BETTER = 0.35
_APART = 0.1  # Radii, between the rings of a dual scale.
_LEAST_NUMBERED = 0.42  # Of the sweep.
_SEEN_END, _SURE_END = 0.2, 0.45  # Heat.
_OVERHANG_RAD = 0.36
_CLOSED = 0.85  # The share of the gap between the ends that shows a scale.
_MOST_STEPS_UNREAD = 3
_ATMOSPHERE_PA = 104_000
_VACUUM_SPANS = (0.1, 1, 30, 76, 760)  # In MPa, bar, inHg, cmHg and mmHg.
# By multiplier. A tachometer that seems to end below this has lost a zero, or all of it.
_SLOWEST_RPM: dict[float, float] = {1: 90, 10: 500, 100: 1300}


def survey(
    maps: DialMaps, texts: Sequence[Printed], unit: Unit | None
) -> list[Scale | None] | Status:
    """The scales, the outer first, with None for one that is unreadable; else the reason.

    `unit` is one that the operator says is on the dial.
    """
    numerals = [text for text in texts if text.is_numeral or _is_number(text)]
    marks = place_numerals(numerals, maps.majors, maps.face, maps.ends)
    rings = _chosen(find_rings(marks, _room(maps)))
    if any(map(_is_clock, rings)):
        return Status.NO_DIAL
    pairs = [(ring, scale) for ring in rings if (scale := _scale(ring, marks, maps))]
    if not pairs:
        return _fuel_scale(marks, maps.ends)
    pairs.sort(key=lambda pair: -pair[0].radius)
    if len(pairs) == 2 and _alike(pairs[0][1], pairs[1][1]):
        pairs = [max(pairs, key=lambda pair: pair[0].score)]
    scales = [scale for _, scale in pairs]

    # Numerals that no scale explains, at a radius of their own, are another scale's.
    used = {index for ring, _ in pairs for index in ring.indices()}
    foreign = (n for n, mark in enumerate(marks) if n not in used and _foreign(mark, scales, maps))
    spare = {marks[n].text: n for n in foreign}.values()
    outside = [n for n in spare if marks[n].radius > pairs[0][0].radius + 1.5 * _APART]
    inside = [n for n in spare if marks[n].radius < pairs[-1][0].radius - _APART]
    groups = [[numerals[index] for index in ring.indices()] for ring, _ in pairs]
    if len(pairs) == 1 and max(len(outside), len(inside)) >= 3:
        groups.append([numerals[index] for index in max(outside, inside, key=len)])
    legends = read_legends(texts, [numerals[index] for index in used])
    if unit is not None:
        legends.append(Legend(unit, 1.0))
    assigned = assign_legends(legends, scales, groups, maps.redness)
    vacuum = any("VAC" in text.best() for text in texts)
    finished = [
        _finished(scale, legend, _minus_is_printed(ring, marks) or vacuum)
        for (ring, scale), legend in zip(pairs, assigned, strict=True)
    ]
    return [None, *finished] if len(pairs) == 1 and len(outside) >= 3 else finished


def _is_number(text: Printed) -> bool:
    return number(text.best()) is not None


def _room(maps: DialMaps) -> tuple[float, float] | None:
    """The positions at which numerals can be, if the scale plainly has two ends."""
    ends = maps.ends
    gap = ends.start + ends.sweep, ends.start + TURN
    if min(ends.first_heat, ends.last_heat) < _SURE_END or maps.seen_share(*gap) > _CLOSED:
        return None
    return -_OVERHANG_RAD, ends.sweep + _OVERHANG_RAD


def _chosen(rings: list[Ring]) -> list[Ring]:
    """The best ring and the best at another radius, unless a rival reads them otherwise."""
    chosen: list[Ring] = []
    for ring in rings:
        if ring.score < _CONFIRMED or len(chosen) == 2:
            break
        if all(
            abs(ring.radius - other.radius) > _APART and len(ring.indices() & other.indices()) < 2
            for other in chosen
        ):
            chosen.append(ring)
    return [
        ring
        for ring in chosen
        if all(ring.agrees(r) for r in rings if abs(r.score - ring.score) < _CLEARLY_BETTER)
    ]


def _is_clock(ring: Ring) -> bool:
    first, last = ring.stops[0], ring.stops[-1]
    round_trip = (last.value - first.value) / (last.position - first.position) * TURN
    hours = abs(round_trip - 12) < 0.5 and first.value > 0 and last.value <= 12
    return hours and (last.value > 10 or len(ring.stops) > 6)


def _scale(ring: Ring, marks: Sequence[Mark], maps: DialMaps) -> Scale | None:
    """The ring's scale as printed, carried on to its ends where their numerals are unread."""
    stops, ends = ring.stops, maps.ends
    turns = TURN * round((stops[0].position + stops[-1].position - ends.sweep) / 2 / TURN)
    stops = tuple(stop._replace(position=stop.position - turns) for stop in stops)
    first, last = stops[0], stops[-1]
    if closed := _closed(stops, ring.step, maps):
        start, values = closed
        ends = Ends(ends.start + start, TURN)
    else:
        seen_first = ends.first_heat > _SEEN_END and first.position > -_OVERHANG_RAD
        seen_last = ends.last_heat > _SEEN_END and last.position < ends.sweep + _OVERHANG_RAD
        start = 0 if seen_first else first.position
        end = ends.sweep if seen_last else last.position
        values = (
            _end_value(first, stops[1], -ring.step, first.position - start),
            _end_value(last, stops[-2], ring.step, end - last.position),
        )
        heats = ends.first_heat if seen_first else 0, ends.last_heat if seen_last else 0
        ends = Ends(ends.start + start, end - start, *heats, ends.needle)
    if last.position - first.position < _LEAST_NUMBERED * ends.sweep:
        return None
    anchors = tuple(
        Anchor(
            marks[stop.mark]._replace(position=stop.position - start),
            round((stop.value - values[0]) / (values[1] - values[0]), 6),
            stop.worth,
        )
        for stop in stops
    )
    low, high = sorted(values)
    graduation = graduate_chain(Chain(anchors, ring.score, ring.step > 0), [], ends, low, high)
    return Scale(graduation, low, high) if graduation else None


def _closed(
    stops: Sequence[Stop], step: float, maps: DialMaps
) -> tuple[float, tuple[float, float]] | None:
    """For a scale that closes on itself at zero: that position, and the values on either side."""
    first, last = stops[0], stops[-1]
    pitch = (last.position - first.position) / (last.value - first.value) * step
    steps, lead = TURN / pitch, first.value / step
    unread = steps - (last.value - first.value) / step
    gap = maps.ends.start + np.array([last.position, first.position + TURN])
    if (
        abs(steps - round(steps)) < 0.015 * steps
        and 0 <= lead < unread + 0.5 < _MOST_STEPS_UNREAD + 1
        and maps.seen_share(*gap) > _CLOSED
    ):
        return first.position - lead * pitch, (0, round(steps) * step)
    return None


def _end_value(end: Stop, inner: Stop, step: float, left_rad: float) -> float:
    """The value `left_rad` beyond the last numeral read, where `step` leads that way."""
    steps = left_rad / abs((end.position - inner.position) / (end.value - inner.value) * step)
    to_zero = -end.value / step
    if end.value == 0 or steps > _MOST_STEPS_UNREAD + 0.3:
        return end.value
    if to_zero > 0 and to_zero - 0.85 < steps < to_zero + 0.5:
        return 0
    whole = round(steps) if abs(steps - round(steps)) < 0.3 else math.floor(2 * steps + 0.3) / 2
    return round(end.value + max(whole, 0) * step, 6)


def _alike(one: Scale, other: Scale) -> bool:
    """Whether they are one scale, numbered on both sides of its ticks."""
    angles = np.linspace(*other.graduation.ends_rad(), 5)[1:-1]
    return all(abs(one.value_at(a) - other.value_at(a)) < 0.03 * one.span for a in angles)


def _foreign(mark: Mark, scales: Sequence[Scale], maps: DialMaps) -> bool:
    value, angle = number(mark.text), maps.ends.start + mark.position
    return (
        value is not None
        and mark.confidence > 0.7
        and -0.1 < mark.position < maps.ends.sweep + 0.1
        and all(abs(abs(s.value_at(angle)) - abs(value)) > 0.04 * s.span for s in scales)
    )


def _minus_is_printed(ring: Ring, marks: Sequence[Mark]) -> bool:
    return any(marks[stop.mark].text.startswith("-") for stop in ring.stops)


def _finished(scale: Scale, legend: Legend, negative: bool) -> Scale | None:
    """With its sign, multiplier and unit; None if one of them is in doubt."""
    unit, factor = legend.unit, legend.multiplier
    if factor is None:
        return None
    largest = max(-scale.low, scale.high) * factor
    if unit and unit.quantity == "rotation" and largest < _SLOWEST_RPM.get(factor, 0):
        return None
    # Numerals that fall clockwise are a vacuum's, which often have no minus, or run anticlockwise.
    if (scale.high <= 0) == scale.graduation.clockwise and scale.low * scale.high >= 0:
        if unit is None and not negative and largest in _VACUUM_SPANS:
            return None
        negative |= bool(
            unit and unit.quantity == "pressure" and unit.to_base(largest) < _ATMOSPHERE_PA
        )
        factor *= 1 if negative == (scale.high <= 0) else -1
    low, high = sorted(round(end * factor, 9) + 0.0 for end in (scale.low, scale.high))
    graduation = replace(scale.graduation, clockwise=scale.graduation.clockwise == (factor > 0))
    return Scale(graduation, low, high, unit.name if unit else None)


def _fuel_scale(marks: Sequence[Mark], ends: Ends) -> list[Scale | None] | Status:
    """Empty to full, as 0 to 1."""
    clear = [mark for mark in marks if mark.confidence > 0.8 and "?" not in mark.text]
    letters = [mark for mark in clear if mark.text in ("E", "F")]
    if {mark.text for mark in letters} != {"E", "F"} or len({mark.text for mark in clear}) > 3:
        return Status.UNCLEAR_SCALE
    graduation = graduate(letters, ends, 0, 1)
    return Status.UNCLEAR_SCALE if isinstance(graduation, Status) else [Scale(graduation, 0, 1)]
