"""Where a dial's numerals lie along its scale, and the values that each may mean."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from helmsight.core.units import parse_unit
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import TURN, signed
from helmsight.perception.gauge.text.recogniser import NUMBER_AND_UNIT, Printed
from helmsight.perception.gauge.thresholds import CLEAR_TEXT

_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)")
_AS_DIGITS = str.maketrans("OI", "01")

# The chance that the text net gives no sign of a point that is printed, as in 1.5 and in .5.
_LOST_POINT, _LOST_LEADING_POINT = 0.12, 0.05
# A meaning's worth is 1, less this for each factor of e by which it is unlikely.
_DOUBT_COST = 0.3
_LEGIBLE = 0.55  # A worth: one chance in five.
_UNPRINTED_MINUS_COST, _STRAY_MINUS_COST = 0.1, 0.7

# How far along the scale from a numeral its tick may be, and may be taken unquestioned. In sweeps.
_TICK_REACH, _SNAP_REACH = 0.075, 0.03
_TICK_GAP = 0.25  # Radii. A tick that lies farther in or out counts this share of the excess too.
_LEAD_RAD = 0.15  # Before the start of a closed scale, where its first numeral may stand.


@dataclass(frozen=True, eq=False)
class Numeral:
    """Positions are radians clockwise from the scale's first end."""

    text: Printed
    meanings: dict[float, float]
    """Each value's worth."""
    clear: float | None
    """The value as printed, if that is beyond doubt."""
    position: float
    """Of its long tick, if one is close."""
    radius: float
    centre: float
    ticks: Sequence[float]
    """The positions of the long ticks that it may label."""

    @property
    def is_legible(self) -> bool:
        return max(self.meanings.values(), default=0) > _LEGIBLE


def place_numerals(texts: Sequence[Printed], maps: DialMaps) -> list[Numeral]:
    if not texts:
        return []
    ends = maps.ends
    angles, radii = maps.face.polar(np.array([text.centre for text in texts]))
    tick_angles, tick_radii = maps.face.polar(maps.majors)
    turns = signed(tick_angles - angles[:, None])
    astray = _TICK_GAP * np.maximum(np.abs(tick_radii - radii[:, None]) - _TICK_GAP, 0)
    distances = (np.abs(turns) + astray) / ends.sweep
    lead = max(np.pi - ends.sweep / 2, _LEAD_RAD)
    centres = ((angles - ends.start + lead) % TURN - lead).tolist()
    numerals = []
    for n, (text, centre) in enumerate(zip(texts, centres, strict=True)):
        near = sorted(zip(distances[n].tolist(), (centre + turns[n]).tolist(), strict=True))[:3]
        position = near[0][1] if near and near[0][0] < _SNAP_REACH else centre
        ticks = [tick for distance, tick in near if distance < _TICK_REACH]
        clear = number(text.best()) if text.chance() > CLEAR_TEXT else None
        radius = float(radii[n])
        numerals.append(Numeral(text, _meanings(text), clear, position, radius, centre, ticks))
    return numerals


def number(text: str) -> float | None:
    """Without a unit that follows it, as in 50lb, and with letters that are surely digits."""
    match = NUMBER_AND_UNIT.fullmatch(text)
    text = (match[1] if match and parse_unit(match[2]) else text).translate(_AS_DIGITS)
    return float(text) if _NUMBER.fullmatch(text) else None


def _meanings(printed: Printed) -> dict[float, float]:
    """As read, with a point that was lost, and with a minus that dials often leave out."""
    chances: dict[float, float] = defaultdict(float)
    for text, chance in printed.readings.items():
        if (value := number(text)) is None:
            continue
        digits, odds = text.lstrip("-"), 0.0
        if digits.isdigit() and value:
            if digits[0] == "0":
                odds = 1
            elif len(digits) <= 3:
                odds = _LOST_POINT if len(digits) > 1 else _LOST_LEADING_POINT
            chances[round(value / 10 ** max(len(digits) - 1, 1), 6)] += chance * odds
        chances[value] += chance * (_LOST_POINT if odds == 1 else 1)
    worths = {x: 1 + _DOUBT_COST * math.log(chance) for x, chance in chances.items() if chance}
    for value, worth in list(worths.items()):
        flipped = worth - (_UNPRINTED_MINUS_COST if value > 0 else _STRAY_MINUS_COST)
        worths[-value] = max(flipped, worths.get(-value, -1))
    return {value: worth for value, worth in worths.items() if worth > 0}
