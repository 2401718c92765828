"""Units and multipliers, from words whose readings are given."""

import numpy as np
import pytest

from helmsight.core.units import parse_unit
from helmsight.perception.gauge.scale.graduation import Graduation, Scale
from helmsight.perception.gauge.scale.knots import Knot
from helmsight.perception.gauge.scale.naming import name_scales
from helmsight.perception.gauge.text.legend import read_legends
from helmsight.perception.gauge.text.recogniser import Printed


def word(readings, centre=(100, 140), height=10):
    readings = {readings: 0.95} if isinstance(readings, str) else readings
    width = 0.7 * height * len(next(iter(readings)))
    return Printed(readings, np.array([centre, (width, 0), (0, height)], float), False)


OUTER, INNER = [word("10", (30, 60))], [word("2", (60, 80))]


def scale(low, high):
    return Scale(Graduation(-2.35, [Knot(0, 0, 0), Knot(4.7, 1, 0)], True, 5, 0), low, high)


def said(legends):
    return [(legend.unit and legend.unit.name, legend.multiplier) for legend in legends]


def read(*words):
    return said(read_legends(words, OUTER))


def assigned(words, *scales, given=None, red=()):
    legends = read_legends(words, OUTER)
    numerals = [OUTER, INNER][: len(scales)]
    return said(
        name_scales(legends, scales, numerals, lambda x: float(x.best() in red), parse_unit(given))
    )


@pytest.mark.parametrize(
    ("text", "unit", "multiplier"),
    [
        ("BAR", "bar", 1),
        ("X1000RPM", "rpm", 1000),
        ("RPMX1OO", "rpm", 100),
        ("1000R/MIN", "rpm", 1000),
        ("X100KPA", "kPa", 100),
        ("KG/CN2", "kg/cm2", 1),
        ("TEMP°C", "C", 1),
        ("X10", None, 10),
        ("THOUSANDS", None, 1000),
        ("RPMINHUNDREDS", "rpm", 100),
        ("L/MIN", "l/min", 1),
        ("MICROAMPS", "uA", 1),
        ("MILLIVOLTS", "mV", 1),
        ("KPAG", "kPa", 1),
        ("?KPAG", "kPa", 1),
        ("PASCALS", "Pa", 1),
        ("DCAMPERES", "A", 1),
    ],
)
def test_a_word_gives_its_unit_and_its_multiplier(text, unit, multiplier):
    assert read(word(text)) == [(unit, multiplier)]


@pytest.mark.parametrize(
    "printed",
    [
        word("WIKA"),
        word("MAX100"),
        word("KPSI"),
        word("M/MIN"),
        word("20°C"),
        word("PA"),
        word({"BAR": 0.4, "BAN": 0.4}),
        word({"V": 0.7}),
        word("V", height=4),
    ],
    ids=[
        "a maker",
        "a model",
        "a prefix",
        "another unit",
        "a note",
        "too rare",
        "unsure",
        "an unsure letter",
        "a small letter",
    ],
)
def test_what_is_not_taken_for_a_unit(printed):
    assert read(printed) == []


def test_a_multiplier_whose_zeros_cannot_be_counted_is_in_doubt():
    assert read(word({"X1000RPM": 0.6, "X100RPM": 0.3})) == [("rpm", 1000)]
    assert read(word({"X100RPM": 0.5, "X1000RPM": 0.45})) == [("rpm", None)]


@pytest.mark.parametrize(
    ("whole", "expected"), [("X100", 100), ({"X100": 0.4, "X10": 0.4}, None)], ids=str
)
def test_a_multiplier_that_was_also_read_in_part_keeps_its_zeros(whole, expected):
    assert read(word("°C", (100, 40)), word(whole), word("X10", (97, 140))) == [("C", expected)]


def test_a_word_that_was_also_read_in_part_counts_once():
    assert read(word("RPM", (110, 140)), word("X1000RPM")) == [("rpm", 1000)]


def test_a_multiplier_joins_the_unit_beside_it():
    found = read(word("BAR", (100, 40)), word("KPA"), word("X100", (100, 152)))
    assert dict(found) == {"bar": 1, "kPa": 100}


BELOW = 100, 190


@pytest.mark.parametrize(
    ("words", "ends", "expected"),
    [
        ([word("BAR"), word("X100KPA", BELOW)], (0, 10), "bar"),
        ([word("BAR"), word("PSI", BELOW)], (0, 10), None),
        ([word("BAR"), word("A", BELOW, 14)], (0, 10), "bar"),
        ([word("PSI"), word("INHG", BELOW)], (-15, 30), "psi"),
        ([word("%")], (0, 600), None),
    ],
    ids=["said twice", "two pressures", "a logo", "a compound gauge", "a sub-dial's"],
)
def test_the_unit_of_a_single_scale(words, ends, expected):
    assert assigned(words, scale(*ends)) == [(expected, 1)]


def test_a_given_unit_serves_only_where_the_dial_names_none():
    assert assigned([], scale(0, 10), given="psi") == [("psi", 1)]
    assert assigned([word("BAR")], scale(0, 10), given="psi") == [("bar", 1)]


def test_the_ratio_of_two_rings_tells_whose_unit_is_whose():
    words = [word("BAR"), word("PSI", BELOW)]
    assert assigned(words, scale(0, 145), scale(0, 10)) == [("psi", 1), ("bar", 1)]
    assert assigned(words, scale(0, 10), scale(0, 145)) == [("bar", 1), ("psi", 1)]


def test_where_the_ratio_does_not_tell_only_the_ink_can():
    words, scales = [word("BAR"), word("°C", BELOW)], (scale(0, 4), scale(20, 120))
    assert assigned(words, *scales) == [(None, 1), (None, 1)]
    words = [word("VOLTS"), word("AMPS", BELOW)]
    assert assigned(words, *scales, red=("2", "AMPS")) == [("V", 1), ("A", 1)]
