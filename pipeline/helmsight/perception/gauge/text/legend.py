"""The units and multipliers among a dial's words."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import median

from helmsight.core.units import Unit, parse_unit
from helmsight.perception.gauge.text.recogniser import NUMBER_AND_UNIT, Printed

_FAINT, _SURE, _CERTAIN = 0.03, 0.75, 0.9
_SURE_WORD = 0.15  # Little else is misread as just those three letters or more.
_HINT = 0.15
_SURE_LETTER = 0.8  # One letter is easily part of something else.
_LEAST_LETTER = 0.6  # Of the numerals' height.
_SUSPECTED, _SURE_MULTIPLIER = 0.1, 0.25
_CLEAR_LEAD, _FAINT_RIVAL = 0.75, 0.2  # The most chance of another word, and of one more zero.
_WIDER = 1.15  # A frame that holds one more letter.
_TOO_RARE = {"K", "deg", "W", "x100rpm", "x1000rpm"}  # To be believed when read.

_MULTIPLIER = re.compile(
    r"(?<!MA)X(0\.1|10{1,4})(?!\d)|(?<![\d.])(10{2,3})(?=X|RPM|R/MIN)|(?:IN)?(THOUSAND|HUNDRED)S"
)
_MULTIPLIER_HINT = re.compile(r"X1[0O]|10[0O].{0,2}R|[OU]SAN|NDRE")
_IN_WORDS = {"THOUSAND": "1000", "HUNDRED": "100"}
# These are read even with a stray letter at either end, or with a word run into them.
_UNMISTAKABLE = re.compile(
    r"(?!MILLI|MICRO|KILO|[KM](?:RPM|PSI|AMP|VOLT))(?:[A-Z?]{0,5}|.)"
    r"(KPAG?|MPAG?|RPM|R/MIN|°[CF]|VOLTS|AMPS|AMPERES|KNOTS|PSIG?|KGF?/CM2)[^A-Z]?"
)
# And these with one letter wrong, after the first.
_LONG_WORDS = "KG/CM2 KGF/CM2 KNOTS LB/IN2 AMPERES PASCALS R/MIN THOUSANDS HUNDREDS"
_NEAR_MISSES = {
    word: re.compile("|".join(f"{word[:at]}.?{word[at + 1 :]}" for at in range(1, len(word))))
    for word in _LONG_WORDS.split()
}


@dataclass(frozen=True)
class Legend:
    unit: Unit | None
    multiplier: float | None
    """None when one seems to be printed, but could not be read."""
    chance: float = 1.0
    word: Printed | None = None

    def is_in(self, unit: Unit | None) -> bool:
        return bool(unit and self.unit and self.unit.is_like(unit))


@lru_cache(1024)
def _parse(text: str, is_numeral: bool) -> tuple[Unit | None, float]:
    multiplier, text = 1.0, re.sub(r"(?<=[10])O+", lambda run: run[0].replace("O", "0"), text)
    text = next((word for word, near in _NEAR_MISSES.items() if near.fullmatch(text)), text)
    if match := _MULTIPLIER.search(text):
        before, after = text[: match.start()], text[match.end() :].removeprefix("X")
        if (len(before) < 2 and before != "?") or parse_unit(before):  # Not a serial number.
            text = before if parse_unit(before) else after
            multiplier = float(match[1] or match[2] or _IN_WORDS[match[3]])
    elif (match := NUMBER_AND_UNIT.fullmatch(text)) and (is_numeral or len(match[2]) > 2):
        text = match[2]  # As in 50lb; but 20°C among the words is a note on calibration.
    unit = parse_unit(text) or parse_unit((match := _UNMISTAKABLE.fullmatch(text)) and match[1])
    # PA is more often what shows of kPa or MPa than a unit in itself.
    return (None if unit is None or unit.name in _TOO_RARE or text == "PA" else unit), multiplier


def needs_second_look(word: Printed) -> bool:
    """Whether it may be a multiplier, or may but need not be a unit."""
    as_unit = sum(chance for text, chance in word.readings.items() if _parse(text, False)[0])
    return _FAINT < as_unit < _CERTAIN or any(map(_MULTIPLIER_HINT.search, word.readings))


def hinted_units(words: Sequence[Printed]) -> set[Unit]:
    """Those that may be printed, though they are not read well enough to be reported."""
    likely = (x for word in words for x, chance in word.readings.items() if chance > _HINT)
    return {unit for text in likely if len(text) > 1 and (unit := _parse(text, False)[0])}


def read_legends(texts: Sequence[Printed], numerals: Sequence[Printed]) -> list[Legend]:
    """Each unit that is read with confidence, with its multiplier; and any multiplier left over.

    `numerals` are those of the scales.
    """
    height = median(numeral.height for numeral in numerals) if numerals else 0
    legends = [
        _legend(x, height, is_numeral=any(map(x.lies_on, numerals))) for x in texts if _may_say(x)
    ]
    # A word may have been read in two frames, one of which took in only part of it.
    legends = [x for x in legends if not any(_lacks_zeros(x, other) for other in legends)]
    legends.sort(
        key=lambda x: (x.multiplier in (1, None), -len(x.word.best()) if x.word else 0, -x.chance)
    )
    legends = [x for n, x in enumerate(legends) if not any(_is_part(x, y) for y in legends[:n])]
    units = [x for x in legends if x.unit]
    for legend in (x for x in legends if not x.unit and x.multiplier != 1):
        beside = [n for n, other in enumerate(units) if other.unit and _adjoin(legend, other)]
        if beside or len(units) == 1:
            chosen = beside[0] if beside else 0
            units[chosen] = replace(units[chosen], multiplier=legend.multiplier)
        else:
            units.append(legend)
    return units


def _may_say(word: Printed) -> bool:
    return any(_parse(text, word.is_numeral) != (None, 1) for text in word.readings)


def _lacks_zeros(part: Legend, whole: Legend) -> bool:
    if not (part.word and whole.word and part.word.lies_on(whole.word)) or part.multiplier in (
        1,
        None,
    ):
        return False
    if whole.multiplier is None:
        return whole.word.width > _WIDER * part.word.width
    return whole.multiplier > max(part.multiplier or 1, 1)


def _is_part(part: Legend, whole: Legend) -> bool:
    adds_nothing = part.multiplier in (1, None, whole.multiplier) and (whole.unit or not part.unit)
    return bool(adds_nothing and part.word and whole.word and part.word.lies_on(whole.word))


def _legend(word: Printed, numeral_height: float, *, is_numeral: bool) -> Legend:
    units: dict[Unit | None, float] = defaultdict(float)
    multipliers: dict[float, float] = defaultdict(float)
    for text, chance in word.readings.items():
        unit, multiplier = _parse(text, word.is_numeral)
        units[unit] += chance * (unit is not None)
        multipliers[multiplier] += chance * (multiplier != 1 and not is_numeral)
    factor: float | None = 1.0
    if (suspicion := sum(multipliers.values())) > _SUSPECTED:
        best = max(multipliers, key=multipliers.__getitem__)
        # A zero is lost far more often than one is added.
        longer = sum(chance for other, chance in multipliers.items() if other > best)
        is_clear = multipliers[best] > max(suspicion / 2, _SURE_MULTIPLIER, longer / _FAINT_RIVAL)
        factor = best if is_clear else None
    unit = max(units, key=units.__getitem__, default=None)
    own = [text for text in word.readings if _parse(text, word.is_numeral)[0] == unit]
    rival = max((chance for text, chance in word.readings.items() if text not in own), default=0)
    if len(word.best()) == 1:
        is_read = units[unit] > _SURE_LETTER and word.height > _LEAST_LETTER * numeral_height
    else:
        least = _SURE_WORD if any(len(text) > 2 and "°" not in text for text in own) else _SURE
        is_read = units[unit] > max(least, rival / _CLEAR_LEAD)
    return Legend(unit if is_read else None, factor, units[unit], word)


def _adjoin(*legends: Legend) -> bool:
    one, other = (legend.word for legend in legends if legend.word)
    return math.dist(one.centre, other.centre) < (one.width + other.width) / 2 + 2 * one.height
