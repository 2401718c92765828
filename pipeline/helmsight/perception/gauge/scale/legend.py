"""The units and multipliers among a dial's words, and the scale to which each belongs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from helmsight.core.units import UNITS, Unit, parse_unit
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.text.recogniser import ALPHABET, NUMBER_AND_UNIT, Printed

_SURE = 0.5
_SURE_LETTER = 0.8  # One letter is easily part of something else.
_LEAST_LETTER = 0.6  # Of the numerals' height.
_DOUBTFUL_MULTIPLIER, _SURE_MULTIPLIER = 0.15, 0.35
_TOO_RARE = {"K", "deg", "W", "Pa", "x100rpm", "x1000rpm"}  # To be believed when read.
_MULTIPLIER = re.compile(r"(.*?)(?:X(0\.1|10{1,3})|(?<!\d)(10{2,3})(?=RPM|R/MIN))(.*)")
_MULTIPLIER_HINT = re.compile(r"X1[0O]|10[0O].{0,2}R")
_NEAR_MISSES = {
    spelling[:at] + letter + spelling[at + 1 :]: parse_unit(spelling)
    for spelling in ("KG/CM2", "KGF/CM2", "KNOTS", "LB/IN2", "AMPERES")
    for at in range(len(spelling))
    for letter in (*ALPHABET[1:], "")
} | dict.fromkeys(["RMIN", "RLMIN", "RIMIN", "R1MIN", "R/MN", "R/MLN"], parse_unit("rpm"))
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
    multiplier, text = 1.0, re.sub(r"(?<=[10])O+", lambda run: run[0].replace("O", "0"), text)
    match = _MULTIPLIER.fullmatch(text)
    if match and (len(match[1]) < 2 or parse_unit(match[1])):
        # A tick or a numeral beside so long a word often adds a letter to either end of it.
        rest = (match[1] if len(match[1]) > 1 else "") + match[4]
        text = "RPM" if rest.startswith(("RPM", "R/MIN")) else rest
        multiplier = float(match[2] or match[3])
    elif (match := NUMBER_AND_UNIT.fullmatch(text)) and (is_numeral or len(match[2]) > 2):
        text = match[2]  # As in 50lb; but 20°C among the words is a note on calibration.
    elif re.fullmatch(r"[A-Z]+°[CF]", text):
        text = text[-2:]
    unit = parse_unit(text) or _NEAR_MISSES.get(text)
    return (None if unit is None or unit.name in _TOO_RARE else unit), multiplier


def needs_second_look(word: Printed) -> bool:
    """Whether it may be a multiplier, or may but need not be a unit."""
    parsed = [(_parse(text, is_numeral=False), chance) for text, chance in word.readings.items()]
    as_unit = sum(chance for (unit, _), chance in parsed if unit)
    return 0.03 < as_unit < 0.9 or any(_MULTIPLIER_HINT.search(text) for text in word.readings)


def read_legends(texts: Sequence[Printed], numerals: Sequence[Printed]) -> list[Legend]:
    """Each unit that is read with confidence, with its multiplier; and any multiplier left over.

    `numerals` are those of the scales.
    """
    numeral_height = np.median([numeral.height for numeral in numerals])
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
        if by_multiplier.total() > _DOUBTFUL_MULTIPLIER and not any(_on(word, n) for n in numerals):
            ((factor, chance),) = by_multiplier.most_common(1)
            factor = (
                factor if chance > max(0.75 * by_multiplier.total(), _SURE_MULTIPLIER) else None
            )
        ((unit, chance),) = by_unit.most_common(1) or [(None, 0)]
        is_letter = len(word.best()) == 1
        large = word.height > _LEAST_LETTER * numeral_height
        if unit and (chance > _SURE_LETTER and large if is_letter else chance > _SURE):
            units.append(Legend(unit, factor, chance, word))
        elif factor != 1:
            multipliers.append(Legend(None, factor, 1, word))
    # A word may have been read in two frames, one of which took in only part of it.
    whole = sorted(
        units + multipliers,
        key=lambda x: (x.multiplier in (1, None), -len(_word(x).best()), -x.chance),
    )
    kept = [x for n, x in enumerate(whole) if not any(_within(x, other) for other in whole[:n])]
    units, multipliers = [x for x in kept if x.unit], [x for x in kept if not x.unit]
    for legend in multipliers:
        beside = [n for n, other in enumerate(units) if _adjoin(_word(legend), _word(other))]
        if beside or len(units) == 1:
            chosen = beside[0] if beside else 0
            units[chosen] = replace(units[chosen], multiplier=legend.multiplier)
        else:
            units.append(legend)
    return units


def _word(legend: Legend) -> Printed:
    assert legend.word is not None
    return legend.word


def _within(part: Legend, whole: Legend) -> bool:
    said = part.multiplier in (1, None, whole.multiplier) and (whole.unit or not part.unit)
    return bool(said) and _on(_word(part), _word(whole))


def _on(one: Printed, other: Printed) -> bool:
    axes = other.frame[1:]
    return bool(np.abs(axes @ (one.centre - other.centre) / np.square(axes).sum(1)).max() < 0.55)


def _adjoin(one: Printed, other: Printed) -> bool:
    return math.dist(one.centre, other.centre) < (one.width + other.width) / 2 + 2 * one.height


def assign_legends(
    legends: Sequence[Legend],
    scales: Sequence[Scale],
    numerals: Sequence[Sequence[Printed]],
    redness: Callable[[Printed], float],
) -> list[Legend]:
    """Each scale's legend. `numerals` holds each scale's, then those of an unread one, if any."""
    bare = [legend for legend in legends if legend.unit is None]
    if len(numerals) == 1 and any(x.unit and x.word and _sureness(x) for x in legends):
        legends = [legend for legend in legends if legend.word]  # The dial's word goes first.
    by_size = sorted((x for x in legends if _suits(x, scales)), key=_prominence)
    surest = max(map(_sureness, by_size), default=0)
    leading = {x.unit.quantity for x in by_size if x.unit and _sureness(x) == surest}
    by_size = [legend for legend in by_size if legend.unit and legend.unit.quantity in leading]
    # "bar" and "x100 kPa" say the same, and the plain one is the unit.
    by_size.sort(key=lambda legend: legend.multiplier == 1)
    named = list({(x.unit and x.unit.quantity, _worth(x)): x for x in by_size}.values())
    if len(numerals) > 1:
        found = _by_conversion(named, scales) or _by_ink(named, numerals, redness)
        if not found and [x.unit for x in named] == [parse_unit("rpm")]:
            found = dict.fromkeys((0, 1), named[0])  # An engine's and its shaft's.
        return [found.get(n, Legend(None, None if bare else 1.0)) for n in range(len(scales))]
    named.sort(key=_prominence, reverse=True)
    if named and all(_outweighs(named[0], other) for other in named[1:]):
        return [replace(named[0], multiplier=None) if bare else named[0]]
    factors = {legend.multiplier for legend in bare or named} or {1.0}
    return [Legend(None, factors.pop() if len(factors) == 1 else None)]


def _worth(legend: Legend) -> float:
    return round((legend.unit.factor if legend.unit else 1) * (legend.multiplier or math.pi), 6)


def _suits(legend: Legend, scales: Sequence[Scale]) -> bool:
    """Not a sub-dial's percent on a scale that cannot be one, nor a compound gauge's mercury."""
    if legend.unit is None or legend.word is None:
        return legend.unit is not None
    if legend.unit.name.startswith("%"):
        return any(scale.low >= 0 and 10 <= scale.high <= 200 for scale in scales)
    return not (legend.unit.name.endswith("Hg") and scales[0].low < 0 < scales[0].high)


def _sureness(legend: Legend) -> int:
    """A lone letter may be a logo, and degrees a note. What the operator says comes first."""
    if legend.word is None:
        return 3
    text = legend.word.best()
    return 0 if len(text) == 1 and text != "%" else 1 if "°" in text or text == "%" else 2


def _prominence(legend: Legend) -> float:
    return legend.chance * legend.word.height if legend.word else math.inf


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
