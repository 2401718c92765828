"""From a ring of numerals to a whole scale, whose end numerals may be unread."""

import math
from collections.abc import Sequence

from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.scale.graduation import Graduation, Scale
from helmsight.perception.gauge.scale.knots import Anchor, fit_knots
from helmsight.perception.gauge.scale.rings import Ring, Stop, level
from helmsight.perception.gauge.thresholds import SEEN_END, SURE_END

_OVERHANG_RAD = 0.36  # By which an end's numeral may stand beyond it.
_CLOSED = 0.85  # The share of the gap between the ends that shows a scale, on a full circle.
_PLAIN_END = 0.65  # The heat of ends that are such, though the gap seems to show a scale.
_WHOLE_TURN = 0.015  # How nearly a whole number of steps must make one.
_LEAST_NUMBERED = 0.42  # Of the sweep.
_MOST_STEPS_UNREAD = 3
_STEP_SLACK = 0.3  # Steps, by which an end may miss its place.
_SQUEEZE = 0.85  # Steps, by which the first interval may be short.

# Sweeps, by which a given end may lie beyond the one that is seen, and short of it. A first
# interval may be squeezed, and the inner ring of a dual scale stops early.
_PAST_FIRST, _PAST_LAST, _SHORT = 0.2, 0.06, 0.15
_UNSEEN_WARP = 0.4
_GUESSED_END_SD = 0.06  # Of the span.

# Quarter-circle meters are as likely as not to be uneven; round gauges seldom are.
_SHORT_RAD, _ENOUGH_TO_SHOW_IT = 2.0, 4
_UNEVENNESS, _METER_UNEVENNESS = 0.035, 0.12

Span = tuple[float, float]
"""The values at the first and the last end, going clockwise."""


def numeral_room(maps: DialMaps) -> tuple[float, float]:
    """The positions at which numerals can be: anywhere, unless the scale plainly has two ends."""
    ends = maps.ends
    if not _has_two_ends(maps):
        return -math.inf, math.inf
    return -_OVERHANG_RAD, ends.sweep + _OVERHANG_RAD


def _has_two_ends(maps: DialMaps) -> bool:
    ends = maps.ends
    heat, gap = min(ends.first_heat, ends.last_heat), (ends.start + ends.sweep, ends.start + TURN)
    is_plain = heat > _PLAIN_END and ends.sweep < TURN - 2 * _OVERHANG_RAD
    return is_plain or (heat > SURE_END and maps.seen_share(*gap) <= _CLOSED)


def fit_scale(ring: Ring, maps: DialMaps, given: Span | None = None) -> Scale | None:
    """The scale as printed. None if the ring is too short to tell, or has not the ends `given`."""
    ends = maps.ends
    turns = TURN * round((ring.stops[0].position + ring.stops[-1].position - ends.sweep) / 2 / TURN)
    stops = [
        stop._replace(position=stop.position - turns, value=level(stop.value, ring.is_log))
        for stop in ring.stops
    ]
    first, last = stops[0], stops[-1]
    if closed := not (ring.is_log or _has_two_ends(maps)) and _closed(stops, ring.step, maps):
        start, span = closed
        if given not in (None, span):
            return None
        return _scale(ring, Ends(ends.start + start, TURN), span, start + turns)
    seen_first = ends.first_heat > SEEN_END and first.position > -_OVERHANG_RAD
    seen_last = ends.last_heat > SEEN_END and last.position < ends.sweep + _OVERHANG_RAD
    start, end = 0 if seen_first else first.position, ends.sweep if seen_last else last.position
    one = _end(ring, first, stops[1], start, end - start, seen_first, given and given[0])
    other = _end(ring, last, stops[-2], end, end - start, seen_last, given and given[1])
    is_short = last.position - first.position < _LEAST_NUMBERED * (end - start)
    if one is None or other is None or (is_short and not given):
        return None
    heats = ends.first_heat * seen_first, ends.last_heat * seen_last
    own_ends = Ends(ends.start + start, end - start, *heats, ends.needle)
    scale = _scale(ring, own_ends, (one, other), start + turns)
    # An end that is neither read nor a whole number of steps away may be a squeezed interval's.
    knots = scale.graduation.knots
    for side, value, stop in ((0, one, first), (-1, other, last)):
        if not (given or ring.is_log) and value and round((value - stop.value) / ring.step, 3) % 1:
            knots[side] = knots[side]._replace(sd=_GUESSED_END_SD)
    return scale


def even_scale(ring: Ring, ends: Ends, span: Span) -> Scale:
    """For ends that are sure, with a numeral or two between them."""
    return _scale(ring, ends, span, 0, [Anchor(end, end, end, ()) for end in (0, 1)])


def _end(
    ring: Ring,
    outer: Stop,
    inner: Stop,
    position: float,
    sweep: float,
    is_seen: bool,
    given: float | None,
) -> float | None:
    """The value at the end that lies beyond `outer`. None if that cannot be the one `given`."""
    way = math.copysign(1, outer.position - inner.position)
    step, left_rad = way * ring.step, way * (position - outer.position)
    step_rad = abs((outer.position - inner.position) / (outer.value - inner.value) * step)
    own = (
        round(10**outer.value, 6)
        if ring.is_log
        else _round_end(outer.value, step, left_rad / step_rad)
    )
    if given is None or given == own:
        return own
    steps = round((level(given, ring.is_log) - outer.value) / step, 6)
    # The farther the end is from the last numeral read, the more uneven the way to it may be.
    past = (steps * step_rad - left_rad) / sweep
    slack = _UNSEEN_WARP * max(left_rad, 0) / sweep
    is_there = -_SHORT - slack < past < (_PAST_LAST if way > 0 else _PAST_FIRST) + slack
    fits = steps == 0 or (steps > 0 and (is_there if is_seen else steps <= _MOST_STEPS_UNREAD))
    return given if fits else None


def _scale(ring: Ring, ends: Ends, span: Span, start: float, known: Sequence[Anchor] = ()) -> Scale:
    """`start` is the first end's position among the ring's own."""
    first, last = (level(end, ring.is_log) for end in span)
    anchors = {anchor.share: anchor for anchor in known}
    for numeral, position, value, _ in ring.stops:
        share = round((level(value, ring.is_log) - first) / (last - first), 6)
        shift = position - numeral.position - start
        at, centre, *ticks = (
            (x + shift) / ends.sweep for x in (numeral.position, numeral.centre, *numeral.ticks)
        )
        anchors[share] = Anchor(share, at, centre, ticks)
    if first == 0 and not ring.is_log:
        anchors |= _first_step(sorted(anchors.values()), round(ring.step / last, 6))
    is_meter = ends.sweep < _SHORT_RAD and len(ring.stops) < _ENOUGH_TO_SHOW_IT
    unevenness = _METER_UNEVENNESS if is_meter else _UNEVENNESS
    knots = fit_knots(sorted(anchors.values()), ends)
    graduation = Graduation(ends.start, knots, last > first, ring.score, unevenness)
    return Scale(graduation, min(span), max(span), None, ring.is_log)


def _first_step(anchors: list[Anchor], share: float) -> dict[float, Anchor]:
    """Only the first interval is squeezed, so its unread numeral lies where the later ones say."""
    later = [anchor for anchor in anchors if anchor.share > 0]
    if len(later) < 2 or later[0].share < 1.5 * share:
        return {}
    one, two = later[:2]
    at = one.at - (one.share - share) * (two.at - one.at) / (two.share - one.share)
    return {share: Anchor(share, at, at, ())} if 0 < at < one.at * share / one.share else {}


def _closed(stops: Sequence[Stop], step: float, maps: DialMaps) -> tuple[float, Span] | None:
    """For a scale that closes on itself at zero: that position, and the values on either side."""
    first, last = stops[0], stops[-1]
    pitch = (last.position - first.position) / (last.value - first.value) * step
    steps, lead = TURN / pitch, first.value / step
    unread = steps - (last.value - first.value) / step
    if (
        abs(steps - round(steps)) < _WHOLE_TURN * steps
        and 0 <= lead < unread + 0.5 < _MOST_STEPS_UNREAD + 1
        and maps.seen_share(
            maps.ends.start + last.position, maps.ends.start + first.position + TURN
        )
        > _CLOSED
    ):
        return first.position - lead * pitch, (0, round(round(steps) * step, 6))
    return None


def _round_end(value: float, step: float, steps: float) -> float:
    """The round value that lies about so many steps beyond the last numeral read."""
    to_zero = -value / step
    if value == 0 or steps > _MOST_STEPS_UNREAD + _STEP_SLACK:
        return value
    squeeze = _SQUEEZE if round(to_zero, 6) % 1 == 0 else _STEP_SLACK
    if to_zero > 0 and to_zero - squeeze < steps < to_zero + 0.5:
        return 0
    is_whole = abs(steps - round(steps)) < _STEP_SLACK
    count = round(steps) if is_whole else math.floor(2 * steps + _STEP_SLACK) / 2
    return round(value + max(count, 0) * step, 6)
