"""A dial's scales, from what is printed on it. A range or a unit that is given must agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.status import Status
from helmsight.core.units import Unit, parse_unit
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.readout import Layout
from helmsight.perception.gauge.scale import rules
from helmsight.perception.gauge.scale.fitting import even_scale, fit_scale, numeral_room
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.scale.naming import name_scales
from helmsight.perception.gauge.scale.numerals import Numeral, place_numerals
from helmsight.perception.gauge.scale.rings import (
    ANTICLOCKWISE_COST,
    Ring,
    find_rings,
    ring_between,
)
from helmsight.perception.gauge.text.legend import Legend, hinted_units, read_legends
from helmsight.perception.gauge.text.lettering import Lettering
from helmsight.perception.gauge.text.recogniser import Printed
from helmsight.perception.gauge.thresholds import CLEAR_TEXT, CONFIRMED, SURE_END

# Scores, of up to 1 for each numeral.
_BORNE_OUT = 1.6  # Of a range that is given: two numerals.
_CLEARLY_BETTER = 0.35
_MULTIPLIER_COST = 0.3  # For a range that is given in full, where the numerals are not.
_MULTIPLIERS = (1, 10, 100, 1000, 0.1)

_APART = 0.1  # Radii, between the rings of a dual scale.
_OUTSIDE = (0.15, 0.85)  # Radii, from an inner ring to an outer one.
_SAME_VALUE = 0.04  # Of the span.
_LEAST_UNREAD_RING = 3  # Numerals.
_CERTAIN = 0.9
_FARTHEST = 1.7  # Radii. Numerals beyond it show that the face was fitted wrongly.

_DOUBTFUL_MULTIPLIER = (
    "The dial may have a multiplier, such as x1000, that cannot be read. "
    "Give min and max in full; or, if it has none, a dial file."
)
_IN_FULL = "The dial has a multiplier of {:g}. Give min and max with it applied."


class _Found(NamedTuple):
    ring: Ring
    scale: Scale
    """As printed."""
    factor: float = 1
    """From that to the range that was given."""


class Survey:
    def __init__(self, maps: DialMaps, lettering: Lettering) -> None:
        self._maps, self.lettering = maps, lettering
        self._numerals = place_numerals(lettering.numerals, maps)
        grown = find_rings(self._numerals, numeral_room(maps))
        rings = (rules.with_mercury_vacuum(ring, self._numerals) for ring in grown)
        self._rings = sorted(rings, key=lambda ring: -ring.score)
        self._words: list[Printed] = []
        self._printed: list[Legend] = []
        self._plain = _plain_rings(self._rings)

    @property
    def is_legible(self) -> bool:
        """Whether the numerals make a scale by themselves."""
        return bool(self._plain)

    def layout(self, dial: DialSetup) -> Layout:
        if dial.min is not None and dial.max is not None:
            return self._given_range(dial, dial.min, dial.max)
        if any(map(rules.is_clock, self._plain)):
            return self._without_scale(Status.NO_DIAL)
        rings = [ring for ring in self._plain if not rules.may_be_mirrored(ring)]
        found = [_Found(x, scale) for x in rings if (scale := fit_scale(x, self._maps))]
        if not found and rules.is_fuel_gauge(self._numerals):
            return self._given_range(dial, 0, 1)
        return self._own_range(found, dial.unit) if found else self._without_scale()

    def _without_scale(
        self, fault: Status = Status.UNCLEAR_SCALE, message: str | None = None
    ) -> Layout:
        return Layout(self._maps.face, self._maps.ends, fault=fault, message=message)

    def _with_scale(self, scale: Scale, others: tuple[Scale, ...] = ()) -> Layout:
        is_read = any(x.word and x.is_in(parse_unit(scale.unit)) for x in self._printed)
        return Layout(self._maps.face, self._maps.ends, scale, others, is_unit_read=is_read)

    def _own_range(self, found: list[_Found], unit: str | None) -> Layout:
        """The outer scale, or the one in that unit."""
        found.sort(key=lambda x: -x.ring.radius)
        if len(found) == 2 and _alike(found[0].scale, found[1].scale):
            found = [max(found, key=lambda x: x.ring.score)]
        legends = self._legends(found, unit)
        finished = [self._finished(x, legend) for x, legend in zip(found, legends, strict=True)]
        scales = [x for x in finished if isinstance(x, Scale)]
        chosen: Scale | Layout = finished[0]
        if self._hints_otherwise(wanted := parse_unit(unit)):
            chosen = self._without_scale(Status.UNIT_MISMATCH)
        elif wanted:
            same = (x for x, legend in zip(finished, legends, strict=True) if legend.is_in(wanted))
            chosen = next(same, self._without_scale(Status.UNIT_MISMATCH))
        elif unit and (len(found) > 1 or legends[0].unit):
            chosen = self._without_scale(Status.UNIT_MISMATCH)
        elif any(x.radius > found[0].ring.radius for x in self._unread_ring(found)):
            chosen = self._without_scale()
        others = tuple(x for x in scales if x is not chosen)
        if isinstance(chosen, Layout):
            return replace(chosen, others=others)
        if wanted and wanted.quantity == "rotation" and chosen.unit == "rpm":
            chosen = chosen.times(1 / wanted.factor)
        return self._with_scale(replace(chosen, unit=unit or chosen.unit), others)

    def _finished(self, found: _Found, legend: Legend) -> Scale | Layout:
        """With its sign, multiplier and unit; or why one of them is in doubt."""
        ring, scale, _ = found
        unit, multiplier = legend.unit, legend.multiplier
        says_vacuum = any(x.text.best().startswith("-") for x in ring.values)
        says_vacuum |= any("VAC" in word.best() for word in self._words)
        sign = rules.sign_of(scale.times(multiplier or 1), unit, says_vacuum=says_vacuum)
        if sign is None:
            return self._without_scale()
        may_lack_it = multiplier == 1 and rules.may_lack_multiplier(
            len(self._numerals), scale, unit
        )
        if (
            multiplier is None
            or rules.is_too_slow(scale, unit, multiplier)
            or (may_lack_it and any(word.is_unread() for word in self._words))
        ):
            doubtful = self._without_scale(message=_DOUBTFUL_MULTIPLIER)
            return replace(doubtful, unvalued=scale.times(sign).graduation)
        return replace(scale.times(sign * multiplier), unit=unit.name if unit else None)

    def _given_range(self, dial: DialSetup, low: float, high: float) -> Layout:
        fits = sorted(
            self._fits(low, high), key=lambda x: _MULTIPLIER_COST * (x.factor != 1) - x.ring.score
        )
        # With no box, nothing but its numerals says that this is the dial that is meant.
        least = _BORNE_OUT if self._plain or not dial.box else 0
        fits = [fit for fit in fits if fit.ring.score >= least]
        if not fits or any(_overrules(ring, fits[0].ring) for ring in self._plain):
            return self._without_scale(
                Status.RANGE_MISMATCH if self._plain else Status.UNCLEAR_SCALE
            )
        best = fits[0]
        if best.ring.score < CONFIRMED and not self._is_only_way(best, fits):
            return self._without_scale()
        unit = dial.unit
        if unit or best.factor != 1:
            checked = self._unit_to_give(best, dial)
            if isinstance(checked, Layout):
                return checked
            unit = checked
        return self._with_scale(replace(best.scale, low=low, high=high, unit=unit))

    def _fits(self, low: float, high: float) -> Iterator[_Found]:
        """Each way in which the numerals bear that range out."""
        ends, best = self._maps.ends, 0.0
        for factor in (x for x in _MULTIPLIERS if x == 1 or high - low >= 2 * x):
            rising = float(f"{low / factor:.12g}"), float(f"{high / factor:.12g}")
            for ring in self._rings:
                if ring.score < max(_BORNE_OUT, best - _CLEARLY_BETTER):
                    break
                ring = rules.pressure_side(ring) if low == 0 else ring
                span = rising if ring.step > 0 else rising[::-1]
                if (low > 0 or not ring.is_log) and (scale := fit_scale(ring, self._maps, span)):
                    best = max(best, ring.score)
                    yield _Found(ring, scale, factor)
            if best < CONFIRMED and min(ends.first_heat, ends.last_heat) > SURE_END:
                for span in (rising, rising[::-1]):
                    ring = ring_between(rules.as_levels(self._numerals, *rising), ends.sweep, *span)
                    if ring.stops and (factor == 1 or ring.score > _BORNE_OUT):
                        yield _Found(ring, even_scale(ring, ends, span), factor)

    def _is_only_way(self, best: _Found, fits: Sequence[_Found]) -> bool:
        """For a scale that few numerals bear out: no more deny it, and they tell its direction."""
        clockwise = best.scale.graduation.clockwise
        reverse = (x.ring.score for x in fits if x.scale.graduation.clockwise != clockwise)
        lead = best.ring.score - max(reverse, default=0)
        denying = [x for x in self._unexplained([best]) if x.clear is not None]
        # Anticlockwise dials are rare, and a last numeral that lost its first digit reads as 0.
        least = 2 * ANTICLOCKWISE_COST if clockwise else 1
        is_read = any(numeral.text.chance() > CLEAR_TEXT for numeral in best.ring.values)
        is_read &= all(numeral.radius < _FARTHEST for numeral in best.ring.values)
        return is_read and lead > least and 2 * len(denying) < max(2, len(best.ring.stops))

    def _unit_to_give(self, best: _Found, dial: DialSetup) -> str | Layout | None:
        """The record's unit, or why the dial's words are at odds with what was given."""
        rings = [x for x in self._plain if _is_other_ring(x, best.ring)][:1]
        found = [best, *(_Found(x, scale) for x in rings if (scale := fit_scale(x, self._maps)))]
        given, (legend, *others) = parse_unit(dial.unit), self._legends(found, dial.unit)
        is_anothers = any(x.word and x.is_in(given) for x in others)
        if (
            given and (legend.unit or is_anothers) and not legend.is_in(given)
        ) or self._hints_otherwise(given):
            return self._without_scale(Status.UNIT_MISMATCH)
        applied = best.factor * (given.factor if given and given.quantity == "rotation" else 1)
        if applied == 1:
            if legend.multiplier is None or rules.is_too_slow(best.scale, given, legend.multiplier):
                return self._without_scale(message=_DOUBTFUL_MULTIPLIER)
            if legend.multiplier == 1:
                return dial.unit
            # A tachometer may be given as it is printed, since there are units for that.
            if whole := parse_unit(f"x{legend.multiplier:g}{given and given.name}"):
                return whole.name
            return self._without_scale(Status.RANGE_MISMATCH, _IN_FULL.format(legend.multiplier))
        is_likely = (
            rules.may_lack_multiplier(len(self._numerals), best.scale, legend.unit)
            if legend.word
            else dial.box
        )
        is_unread = legend.multiplier == 1 and applied > 10 and is_likely
        if legend.multiplier in (applied, None) or is_unread:
            return dial.unit
        return self._without_scale(Status.RANGE_MISMATCH)

    def _hints_otherwise(self, given: Unit | None) -> bool:
        """A word need not be sure to deny a unit, if nothing on the dial speaks of its quantity."""
        if given is None:
            return False
        units = hinted_units(self._words) | {x.unit for x in self._printed if x.unit}
        return bool(units) and not any(
            x.quantity == given.quantity or x.is_like(given) for x in units
        )

    def _legends(self, found: Sequence[_Found], unit: str | None) -> list[Legend]:
        """A closer look is taken, unless each scale has a unit and needs no multiplier."""
        groups = [[numeral.text for numeral in x.ring.values] for x in found]
        own, unread = [text for group in groups for text in group], self._unread_ring(found)
        groups += [[numeral.text for numeral in unread]] * bool(unread)

        def named(words: list[Printed]) -> list[Legend]:
            self._words, scales = words, [x.scale for x in found]
            self._printed = read_legends([*self.lettering.numerals, *words], own)
            return name_scales(self._printed, scales, groups, self._maps.redness, parse_unit(unit))

        legends = named(self.lettering.words)
        is_settled = all(
            x.word
            and x.multiplier
            and not rules.may_lack_multiplier(len(self._numerals), scale, x.unit)
            for (_, scale, _), x in zip(found, legends, strict=True)
        )
        return legends if is_settled else named(self.lettering.words_closely)

    def _unread_ring(self, found: Sequence[_Found]) -> list[Numeral]:
        """The numerals of a second scale that did not come out, at a radius of their own."""
        spare, radius = self._unexplained(found), found[0].ring.radius
        outside = [
            x for x in spare if _OUTSIDE[0] < x.radius - radius < _OUTSIDE[1] and x.is_legible
        ]
        inside = [x for x in spare if x.radius < radius - _APART and x.clear is not None]
        # The outer ring is the one that is reported, so less is enough to show that there is one.
        is_outside = len(outside) + all(x.clear for x in outside) >= _LEAST_UNREAD_RING
        ring = outside if is_outside else inside * (len(inside) >= _LEAST_UNREAD_RING)
        return ring if len(found) == 1 else []

    def _unexplained(self, found: Sequence[_Found]) -> list[Numeral]:
        """The numerals along the scale that do not say what any of these scales says there."""
        ends = self._maps.ends
        return [
            numeral
            for numeral in self._numerals
            if -_APART < numeral.position < ends.sweep + _APART
            and not any(
                numeral in ring.values
                or (
                    numeral.clear is not None
                    and abs(abs(scale.value_at(ends.start + numeral.position)) - abs(numeral.clear))
                    < _SAME_VALUE * scale.span
                )
                for ring, scale, _ in found
            )
        ]


def _plain_rings(rings: Sequence[Ring]) -> list[Ring]:
    """The best ring and the best at another radius, unless a rival reads them otherwise."""
    chosen: list[Ring] = []
    for ring in (x for x in rings if x.score >= CONFIRMED and _is_enough(x)):
        if len(chosen) < 2 and all(_is_other_ring(ring, other) for other in chosen):
            chosen.append(ring)
    return [
        ring
        for ring in chosen
        if all(ring.agrees(x) for x in rings if abs(x.score - ring.score) < _CLEARLY_BETTER)
    ]


def _is_enough(ring: Ring) -> bool:
    """Three numerals may all have lost a zero, so they must be all but certain."""
    return len(ring.stops) > 3 or all(x.text.chance() > _CERTAIN for x in ring.values)


def _is_other_ring(one: Ring, other: Ring) -> bool:
    shared = one.values.keys() & other.values.keys()
    return abs(one.radius - other.radius) > _APART and len(shared) < 2


def _overrules(plain: Ring, fitting: Ring) -> bool:
    """Whether the numerals that bear a given range out make clearly better sense without it."""
    beyond = [x for x in plain.stops if x.numeral not in fitting.values and x.value > 0]
    # Where only their signs differ, the dial may have left its minus signs out.
    least = _CLEARLY_BETTER if beyond or not plain.agrees(fitting) else _BORNE_OUT
    return plain.score > fitting.score + least and not _is_other_ring(plain, fitting)


def _alike(one: Scale, other: Scale) -> bool:
    """Whether they are one scale, numbered on both sides of its ticks."""
    angles = np.linspace(*other.graduation.ends_rad(), 5)[1:-1]
    return all(abs(one.value_at(a) - other.value_at(a)) < _SAME_VALUE * one.span for a in angles)
