"""The units and multipliers among a dial's words, and the scale to which each belongs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from helmsight.core.units import UNITS, Unit, parse_unit
from helmsight.perception.gauge.graduation import Scale
from helmsight.perception.gauge.text import NUMBER_AND_UNIT, Printed

_SURE = 0.5
_SURE_LETTER = 0.8  # One letter is easily part of something else.
_DOUBTFUL_MULTIPLIER = 0.25
_TOO_RARE = {"K", "deg", "W", "Pa", "x100rpm", "x1000rpm"}  # To be believed when read.
_MULTIPLIER = re.compile(r"(.*?)(?:X(0\.1|10{1,3})|^(10{2,3})(?=RPM|R/MIN))(.*)")
_OTHER_INK = 0.2  # In redness.
_SAME_READING = 0.06  # Of most of the span, between two scales of one dial.


@dataclass(frozen=True)
class Legend:
    unit: Unit | None
    multiplier: float | None
    """None when one seems to be printed, but could not be read."""
    chance: float = 1.0
    word: Printed | None = None


def _parse(text: str, *, is_numeral: bool) -> tuple[Unit | None, float]:
    multiplier = 1.0
    if match := _MULTIPLIER.fullmatch(text):
        text, multiplier = match[1] + match[4], float(match[2] or match[3])
    elif is_numeral and (match := NUMBER_AND_UNIT.fullmatch(text)):
        text = match[2]
    unit = parse_unit(text)
    return (None if unit is None or unit.name in _TOO_RARE else unit), multiplier


def read_legends(texts: Sequence[Printed]) -> list[Legend]:
    """Each unit that is read with confidence, with its multiplier; and any multiplier left over."""
    units, multipliers = [], []
    for word in texts:
        by_unit: Counter[Unit | None] = Counter()
        by_multiplier: Counter[float] = Counter()
        for text, chance in word.readings.items():
            unit, multiplier = _parse(text, is_numeral=word.is_numeral)
            by_unit[unit] += chance  # type: ignore[assignment]
            by_multiplier[multiplier] += chance  # type: ignore[assignment]
        del by_unit[None], by_multiplier[1.0]
        factor: float | None = 1.0
        if by_multiplier.total() > _DOUBTFUL_MULTIPLIER:
            ((factor, chance),) = by_multiplier.most_common(1)
            factor = factor if chance > 0.8 * by_multiplier.total() else None
        ((unit, chance),) = by_unit.most_common(1) or [(None, 0)]
        is_letter = len(word.best()) == 1
        if unit and chance > (_SURE_LETTER if is_letter else _SURE):
            units.append(Legend(unit, factor, chance, word))
        elif factor != 1:
            multipliers.append(Legend(None, factor, 1, word))
    for legend in multipliers:
        beside = [n for n, other in enumerate(units) if _adjoin(legend.word, other.word)]
        if beside or len(units) == 1:
            chosen = beside[0] if beside else 0
            units[chosen] = replace(units[chosen], multiplier=legend.multiplier)
        else:
            units.append(legend)
    return units


def _adjoin(one: Printed | None, other: Printed | None) -> bool:
    assert one is not None
    assert other is not None
    return math.dist(one.centre, other.centre) < (one.width + other.width) / 2 + 2 * one.height


def assign_legends(
    legends: Sequence[Legend],
    scales: Sequence[Scale],
    numerals: Sequence[Sequence[Printed]],
    redness: Callable[[Printed], float],
) -> list[Legend]:
    """Each scale's legend. `numerals` holds each scale's, then those of an unread one, if any."""
    bare = [legend for legend in legends if legend.unit is None]
    by_size = sorted((legend for legend in legends if legend.unit), key=_prominence)
    # "bar" and "x100 kPa" say the same, and the plain one is the unit.
    by_size.sort(key=lambda legend: legend.multiplier == 1)
    named = list({(x.unit and x.unit.quantity, _worth(x)): x for x in by_size}.values())
    if len(numerals) > 1:
        found = _by_conversion(named, scales) or _by_ink(named, numerals, redness)
        return [found.get(n, Legend(None, None if bare else 1.0)) for n in range(len(scales))]
    (scale,) = scales
    if scale.low < 0 < scale.high and len(named) > 1:
        named = [x for x in named if x.unit and not x.unit.name.endswith("Hg")]  # Its vacuum side.
    named.sort(key=_prominence, reverse=True)
    if named and all(_outweighs(named[0], other) for other in named[1:]):
        return [replace(named[0], multiplier=None) if bare else named[0]]
    factors = {legend.multiplier for legend in bare or named} or {1.0}
    return [Legend(None, factors.pop() if len(factors) == 1 else None)]


def _worth(legend: Legend) -> float:
    return round((legend.unit.factor if legend.unit else 1) * (legend.multiplier or math.pi), 6)


def _prominence(legend: Legend) -> float:
    """What the operator says comes first. A lone letter counts for little."""
    if legend.word is None:
        return math.inf
    return legend.chance * legend.word.height * min(len(legend.word.best()), 2)


def _outweighs(one: Legend, other: Legend) -> bool:
    """Two units of one quantity mean two scales. Otherwise the lesser is a note, or a misread."""
    same = one.unit and other.unit and one.unit.quantity == other.unit.quantity
    return one.word is None or (not same and _prominence(one) > 1.4 * _prominence(other))


def _by_conversion(named: Sequence[Legend], scales: Sequence[Scale]) -> dict[int, Legend]:
    """Both rings of a dual scale measure one thing, so their ratio tells which unit is which."""
    if len(scales) < 2:
        return {}
    angles = np.linspace(*scales[1].graduation.ends_rad(), 6)[1:-1]
    values = np.array([[scale.value_at(angle) for angle in angles] for scale in scales])

    def converts(*pair: Legend) -> bool:
        if len({legend.unit and legend.unit.quantity for legend in pair}) > 1:
            return False
        outer, inner = (
            np.abs(x.unit.to_base(row * (x.multiplier or 1)))
            for x, row in zip(pair, values, strict=True)
            if x.unit
        )
        return bool(np.abs(outer - inner).max() < _SAME_READING * np.ptp(outer))

    fits = [dict(enumerate(pair)) for pair in permutations(named, 2) if converts(*pair)]
    if not fits:
        unread = [Legend(unit, 1.0) for unit in UNITS]
        for legend, ring in product(named, (0, 1)):
            if any(converts(*(legend, other)[:: 1 - 2 * ring]) for other in unread):
                fits.append({ring: legend})
    if not fits and len(named) == 1 and named[0].unit == parse_unit("rpm"):
        return dict.fromkeys((0, 1), named[0])  # An engine's and its shaft's.
    merged = {ring: legend for fit in fits for ring, legend in fit.items()}
    return merged if sum(map(len, fits)) == len({x.unit for x in merged.values()}) else {}


def _by_ink(
    named: Sequence[Legend],
    numerals: Sequence[Sequence[Printed]],
    redness: Callable[[Printed], float],
) -> dict[int, Legend]:
    """Where one ring is printed in red, so is its unit."""
    inks = np.array([np.median(list(map(redness, group))) for group in numerals])
    if not named or np.ptp(inks) < _OTHER_INK:
        return {}
    rings = [(int(np.abs(inks - redness(x.word)).argmin()), x) for x in named if x.word]
    counts = Counter(ring for ring, _ in rings)
    return {ring: legend for ring, legend in rings if counts[ring] == 1}
