"""Which of a dial's units and multipliers belongs to which of its scales."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from helmsight.core.units import UNITS, Unit
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.text.legend import Legend
from helmsight.perception.gauge.text.recogniser import Printed

_OUTWEIGHS = 1.4  # The prominence of a dial's unit, against that of a note in another.
_OTHER_INK = 0.2  # In redness.
_SAME_READING = 0.06  # Of most of the span, between two scales of one dial.
_PERCENT_ENDS, _LEAST_DEGREES = (50, 200), 30


def name_scales(
    legends: Sequence[Legend],
    scales: Sequence[Scale],
    numerals: Sequence[Sequence[Printed]],
    redness: Callable[[Printed], float],
    given: Unit | None = None,
) -> list[Legend]:
    """Each scale's legend. `numerals` holds each scale's, then those of an unread one, if any.

    `given` is a unit that the operator says is on the dial. It names a scale only where the dial's
    own words leave room for it.
    """
    stray = {legend.multiplier for legend in legends if legend.unit is None}
    suited = [x for x in legends if x.unit and _suits(x, x.unit, scales)]
    own = [x for x in suited if x.is_in(given)]
    named = _leading(suited, given.quantity if given and own else None)
    if len(numerals) == 1:
        found = own[0] if own and len(named) == 1 else _of_one_scale(named, given)
        if stray:
            found = replace(found, multiplier=stray.pop() if len(stray) == 1 else None)
        return [found]
    if given and not own:
        if named and named[0].unit and named[0].unit.quantity != given.quantity:
            return [named[0] for _ in scales]
        named.append(Legend(given, 1.0))
    rings = _by_conversion(named, scales) or _by_ink(named, numerals, redness)
    if not rings and [x.unit and x.unit.name for x in named] == ["rpm"]:
        rings = dict.fromkeys((0, 1), named[0])  # An engine's and its shaft's.
    return [rings.get(n, Legend(None, None if stray else 1.0)) for n in range(len(scales))]


def _suits(legend: Legend, unit: Unit, scales: Sequence[Scale]) -> bool:
    """Not a sub-dial's percent on a scale that cannot be one, nor a compound gauge's mercury."""
    if unit.quantity == "temperature" and not _sureness(legend):
        return scales[0].span >= _LEAST_DEGREES  # Else the C or F is part of something else.
    if unit.name.startswith("%"):
        return any(x.low >= 0 and _PERCENT_ENDS[0] <= x.high <= _PERCENT_ENDS[1] for x in scales)
    return not (unit.name.endswith("Hg") and scales[0].low < 0 < scales[0].high)


def _leading(legends: Sequence[Legend], quantity: str | None) -> list[Legend]:
    """Those of that quantity, or else of the surest ones' quantities; the most prominent first."""
    surest = max(map(_sureness, legends), default=0)
    wanted = {quantity or x.unit.quantity for x in legends if x.unit and _sureness(x) == surest}
    distinct: dict[tuple[str, float], Legend] = {}
    # "bar" and "x100 kPa" say the same, and the plain one is the unit.
    for x in sorted(legends, key=lambda x: (x.multiplier != 1, -_prominence(x))):
        if x.unit and x.unit.quantity in wanted:
            distinct.setdefault((x.unit.quantity, x.unit.factor * (x.multiplier or 0)), x)
    return sorted(distinct.values(), key=_prominence, reverse=True)


def _of_one_scale(named: Sequence[Legend], given: Unit | None) -> Legend:
    """Two units of one quantity mean two scales. Otherwise the lesser is a note, or a misread."""
    if not named:
        return Legend(given, 1.0)
    first, *others = named
    quantities = [x.unit and x.unit.quantity for x in named]
    is_clear = all(_prominence(first) > _OUTWEIGHS * _prominence(other) for other in others)
    is_denied = given and not any(legend.is_in(given) for legend in named)
    if is_denied or (is_clear and quantities.count(quantities[0]) == 1):
        return first
    multipliers = {legend.multiplier for legend in named}
    return Legend(None, multipliers.pop() if len(multipliers) == 1 else None)


def _sureness(legend: Legend) -> int:
    """A lone letter may be a logo, and degrees a note."""
    text = legend.word.best() if legend.word else ""
    return 1 if "°" in text or text == "%" else 0 if len(text) == 1 else 2


def _prominence(legend: Legend) -> float:
    return legend.chance * legend.word.height if legend.word else 0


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
    # What is printed goes before what is given.
    if any(x.word for fit in fits if len(fit) == 1 for x in fit.values()):
        fits = [fit for fit in fits if all(x.word for x in fit.values())]
    merged = {ring: legend for fit in fits for ring, legend in fit.items()}
    return merged if sum(map(len, fits)) == len({x.unit for x in merged.values()}) else {}


def _by_ink(
    named: Sequence[Legend],
    numerals: Sequence[Sequence[Printed]],
    redness: Callable[[Printed], float],
) -> dict[int, Legend]:
    """Where one ring is printed in red, so is its unit."""
    if not any(legend.word for legend in named):
        return {}
    inks = np.array([np.median(list(map(redness, group))) for group in numerals])
    rings = [(int(np.abs(inks - redness(x.word)).argmin()), x) for x in named if x.word]
    counts = Counter(ring for ring, _ in rings)
    return {ring: x for ring, x in rings if counts[ring] == 1 and np.ptp(inks) > _OTHER_INK}
