"""What is known of gauges beyond what their numerals say. Each function is one rule."""

from collections.abc import Sequence
from dataclasses import replace

from helmsight.core.units import Unit
from helmsight.perception.gauge.geometry.ends import TURN
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.scale.numerals import Numeral
from helmsight.perception.gauge.scale.rings import RING_WIDTH, Ring, Stop
from helmsight.perception.gauge.thresholds import CLEAR_TEXT

# A full vacuum in inches, centimetres and millimetres of mercury, and that unit in psi or bar.
_MERCURY = ((30, 0.49115), (30, 0.03386), (76, 0.013332), (760, 0.0013332))
_MERCURY_SLACK = 0.12
_ATMOSPHERE_PA = 104_000
_VACUUM_SPANS = (0.1, 1, 30, 76, 760)  # In MPa, bar, inHg, cmHg and mmHg.
_LEVELS = {"E": 0.0, "L": 0.0, "C": 0.0, "1/2": 0.5, "F": 1.0, "H": 1.0}
# By multiplier. A tachometer that seems to end below this has lost a zero, or all of it.
_SLOWEST_RPM: dict[float, float] = {1: 90, 10: 500, 100: 1300}
# Dials in these units seldom end lower.
_SHORTEST = {"C": 30, "F": 50, "psi": 14, "km/h": 30, "mph": 20, "rpm": 200}
_TACHOMETER_ENDS = range(6, 13)


def is_clock(ring: Ring) -> bool:
    """Twelve steps make its turn, and it has no zero."""
    first, last = ring.stops[0], ring.stops[-1]
    round_trip = (last.value - first.value) / (last.position - first.position) * TURN
    hours = abs(round_trip - 12) < 0.5 and first.value > 0 and last.value <= 12
    return hours and (last.value > 10 or len(ring.stops) > 6)


def may_be_mirrored(ring: Ring) -> bool:
    """Its numerals fall clockwise, and only those were read that a mirror leaves legible."""
    digits = {digit for stop in ring.stops for digit in f"{abs(stop.value):g}"}
    return abs(ring.stops[0].value) > abs(ring.stops[-1].value) and digits <= set("01389.")


def with_mercury_vacuum(ring: Ring, numerals: Sequence[Numeral]) -> Ring:
    """A compound gauge numbers its vacuum in mercury. Gives that side in the other side's unit."""
    above = [stop for stop in ring.stops if stop.value >= 0]
    if ring.step < 0 or len(above) < 3 or above[0].value:
        return ring
    zero, last = above[0], above[-1]
    pitch, room = (last.position - zero.position) / last.value, TURN - last.position + zero.position
    near = [
        (x, (zero.position - x.position) % TURN, abs(max(x.meanings, key=x.meanings.__getitem__)))
        for x in numerals
        if x.meanings and abs(x.radius - zero.numeral.radius) < 1.5 * RING_WIDTH
    ]
    for full, factor in _MERCURY:
        below = {
            value: Stop(
                numeral,
                zero.position - gap,
                round(-value * factor, 4),
                max(numeral.meanings.values()),
            )
            for numeral, gap, value in near
            if 0 < value <= full
            and gap < room
            and numeral is not last.numeral
            and abs(gap / (value * factor * pitch) - 1) < _MERCURY_SLACK
        }
        if len(below) >= max(len(ring.stops) - len(above), 1 if full in below else 2):
            stops = (*(below[value] for value in sorted(below, reverse=True)), *above)
            return replace(ring, stops=stops, score=sum(stop.worth for stop in stops))
    return ring


def pressure_side(ring: Ring) -> Ring:
    """A compound gauge may be given from zero up."""
    above = tuple(stop for stop in ring.stops if stop.value >= 0)
    return replace(ring, stops=above) if len(above) >= 3 and above[0].value == 0 else ring


def as_levels(numerals: Sequence[Numeral], low: float, high: float) -> list[Numeral]:
    """Empty and full, low and high, or cold and hot stand for the ends of the range."""
    return [
        replace(x, meanings={low + (high - low) * _LEVELS[x.text.best()]: x.text.chance()})
        if x.text.best() in _LEVELS
        else x
        for x in numerals
    ]


def is_fuel_gauge(numerals: Sequence[Numeral]) -> bool:
    """It has E and F, and at most one other text. With no range given, it reads 0 to 1."""
    clear = {x.text.best() for x in numerals if x.text.chance() > CLEAR_TEXT} - {"?", "1/2"}
    return clear >= {"E", "F"} and len(clear) <= 3


def sign_of(scale: Scale, unit: Unit | None, *, says_vacuum: bool) -> int | None:
    """Numerals that fall clockwise to zero are a vacuum's, which often have no minus, or else run
    anticlockwise. Returns the factor that puts the scale right, or None if that cannot be told.
    """
    if (scale.high <= 0) != scale.graduation.clockwise or scale.low * scale.high < 0:
        return 1
    largest = max(-scale.low, scale.high)
    if unit is None and not says_vacuum and largest in _VACUUM_SPANS:
        return None
    is_slight = (
        unit is not None and unit.quantity == "pressure" and unit.to_base(largest) < _ATMOSPHERE_PA
    )
    return 1 if (says_vacuum or is_slight) == (scale.high <= 0) else -1


def is_too_slow(scale: Scale, unit: Unit | None, multiplier: float) -> bool:
    """For a tachometer, whose multiplier must then have been missed or misread."""
    is_tachometer = unit is not None and unit.name == "rpm" and scale.low >= 0
    return is_tachometer and scale.high * multiplier < _SLOWEST_RPM.get(multiplier, 0)


def may_lack_multiplier(numerals: int, scale: Scale, unit: Unit | None) -> bool:
    """Whether a word that is unread could well be one: the scale is short for its unit, or it has
    no unit and a numeral for about each whole number, as a tachometer has.
    """
    if unit is None:
        return scale.low == 0 and scale.high in _TACHOMETER_ENDS and numerals >= scale.high
    return scale.low >= 0 and scale.high < _SHORTEST.get(unit.name, 0)
