"""A range and a unit that are given, against what the dial says."""

import numpy as np
import pytest
from legends import SMUDGE, SWEEP, reading, ring

TACHOMETER, TENS = ring("0 1 2 3 4 5 6"), ring("0 2 4 6 8 10")
DUAL = ring("0 2 4 6 8 10", 0.5, sweep=SWEEP * 145 / 150) + ring("0 30 60 90 120 150")


def value(numerals, low, high, place):
    return reading(numerals, place, min=low, max=high).value


@pytest.mark.parametrize(
    ("texts", "low", "high", "expected"),
    [
        ("0 2 4 6 8 10", 0, 10, 3),
        ("10 8 6 4 2 0", 0, 10, 7),
        ("0 2 9 6 3 10", 0, 10, 3),
        ("_ 20 _ 60 80 _", 0, 100, 30),
        ("_ 20 _ _ _ _", 0, 100, 30),
        ("0 02 04 0.6 08 1", 0, 1, 0.3),
        ("30 25 20 15 10 5 0", -30, 0, -21),
        ("10 5 0 5 10", -10, 10, -4),
        ("0 1 2 3 4 5 6", 0, 6000, 1800),
        ("F _ E", 0, 1, 0.7),
        ("E 1/2 F", 0, 200, 60),
    ],
)
def test_numerals_give_the_value(texts, low, high, expected):
    assert value(ring(texts), low, high, 0.3) == pytest.approx(expected)


def test_an_uneven_scale_is_interpolated_between_its_numerals():
    numerals = ring("0 100 200 300 400 500", shares=[0, 0.08, 0.32, 0.56, 0.79, 1])
    assert value(numerals, 0, 500, 0.2) == pytest.approx(150, abs=1)


@pytest.mark.parametrize("given", [{}, {"min": 0, "max": 50}], ids=str)
def test_a_square_law_is_read_except_where_it_bends_too_much(given):
    numerals = ring("0 10 20 30 40 50", shares=np.linspace(0, 1, 6) ** 2)
    assert reading(numerals, 0.49, **given).value == pytest.approx(35, abs=0.5)
    assert reading(numerals, 0.02, **given).status == "unclear_scale"


@pytest.mark.parametrize("given", [{}, {"min": 1, "max": 100}], ids=str)
def test_a_logarithmic_scale_is_interpolated_as_one(given):
    values = [1, 2, 5, 10, 20, 50, 100]
    numerals = ring(list(map(str, values)), shares=np.log10(values) / 2)
    assert reading(numerals, np.log10(70) / 2, **given).value == pytest.approx(70, abs=0.5)


def test_the_range_chooses_the_ring_of_a_dual_scale():
    numerals = ring("0 50 100 150", 1.2) + ring("0 2 4 6 8 10", 0.7, shares=np.arange(6) * 29 / 150)
    assert value(numerals, 0, 150, 0.58) == pytest.approx(87)
    assert value(numerals, 0, 10, 0.58) == pytest.approx(6)


@pytest.mark.parametrize(
    ("low", "high"), [(0, 100), (0, 16), (-40, 160), (0, 50), (0, 6), (0, 600)]
)
def test_a_range_that_the_numerals_contradict_is_refused(low, high):
    found = reading(ring("0 10 20 30 40 50 60"), 0.3, min=low, max=high)
    assert found.status == "range_mismatch"


def test_the_right_range_loses_no_reading():
    rng, compared = np.random.default_rng(2), 0
    for _ in range(300):
        count = rng.integers(4, 12)
        values = (np.arange(count) - rng.choice([0, 0, 2])) * rng.choice([0.2, 2, 5, 25, 400])
        gaps = np.exp(np.linspace(0, rng.normal(0, 0.4), count - 1))
        texts = [f"{round(x, 3):g}" if rng.random() < 0.8 else "_" for x in values]
        numerals, place = ring(texts, shares=np.append(0, gaps.cumsum()) / gaps.sum()), rng.random()
        own, (low, high) = reading(numerals, place), values[[0, -1]].round(3).tolist()
        if own.value is not None:
            compared += 1
            assert value(numerals, low, high, place) == pytest.approx(
                own.value, abs=0.02 * (high - low)
            )
    assert compared > 200


@pytest.mark.parametrize("texts", ["_ _", "_ 0 _"], ids=["none", "the middle one"])
def test_without_numerals_that_tell_it_the_direction_is_not_guessed(texts):
    found = reading(ring(texts), 0.2, min=-10, max=10)
    assert (found.status, found.fraction) == ("unclear_scale", None)


def test_with_no_box_one_numeral_does_not_make_a_dial_the_one_that_is_meant():
    assert reading(ring("0 _ _"), 0.3, min=0, max=10).value == pytest.approx(3)
    assert reading(ring("0 _ _"), 0.3, min=0, max=10, box=None).value is None


def test_with_no_box_a_range_in_thousands_needs_a_tachometer():
    given = {"min": 0, "max": 6000, "box": None}
    assert reading(TACHOMETER, 0.5, "RPM", **given).value == pytest.approx(3000)
    assert reading(TACHOMETER, 0.5, **given).status == "range_mismatch"


@pytest.mark.parametrize("word", ["°C", "PSI", "V", "MPA", {"°C": 0.4, "?": 0.5}], ids=str)
def test_a_unit_that_the_dial_contradicts_is_refused_though_the_range_fits(word):
    assert reading(TENS, 0.3, word, min=0, max=10, unit="bar").status == "unit_mismatch"


@pytest.mark.parametrize("words", [[], ["BAR"], ["X100KPA", "BAR"], ["WIKA"]], ids=str)
def test_a_unit_that_the_dial_bears_out_or_leaves_open_is_accepted(words):
    found = reading(TENS, 0.3, *words, min=0, max=10, unit="bar")
    assert (found.value, found.unit) == (pytest.approx(3), "bar")


@pytest.mark.parametrize("words", [["BAR", "PSI"], ["PSI"], ["BAR"]], ids=str)
def test_on_a_dual_scale_the_unit_must_be_that_of_the_ranges_ring(words):
    assert reading(DUAL, 0.3, *words, min=0, max=10, unit="bar").status == "ok"
    assert reading(DUAL, 0.3, *words, min=0, max=10, unit="C").status == "unit_mismatch"
    if "PSI" in words:
        assert reading(DUAL, 0.3, *words, min=0, max=10, unit="psi").status == "unit_mismatch"


@pytest.mark.parametrize("unit", ["rpm", "x1000rpm"])
def test_a_tachometer_that_is_given_as_printed_keeps_its_multiplier(unit):
    found = reading(TACHOMETER, 0.2, "X1000RPM", min=0, max=6, unit=unit)
    assert (found.value, found.unit) == (pytest.approx(1.2), "x1000rpm")


def test_a_tachometer_whose_multiplier_is_unread_must_be_given_in_full():
    found = reading(TACHOMETER, 0.2, "RPM", SMUDGE, min=0, max=6, unit="rpm")
    assert (found.value, "in full" in found.message) == (None, True)
    found = reading(TACHOMETER, 0.2, "RPM", SMUDGE, min=0, max=6000, unit="rpm")
    assert found.value == pytest.approx(1200)


@pytest.mark.parametrize(
    ("high", "status"), [(6, "range_mismatch"), (600, "range_mismatch"), (6000, "ok")]
)
def test_any_other_multiplier_belongs_in_the_range(high, status):
    assert reading(TACHOMETER, 0.2, "X1000PSI", min=0, max=high, unit="psi").status == status


def test_a_range_in_hundreds_does_not_fit_a_dial_whose_unit_has_no_multiplier():
    assert reading(TACHOMETER, 0.2, "BAR", min=0, max=600).status == "range_mismatch"


@pytest.mark.parametrize(("words", "unit"), [(["PSI", "BAR"], "bar"), (["°F", "°C"], "C")], ids=str)
def test_a_unit_does_not_name_the_only_ring_that_was_read_of_two(words, unit):
    assert reading(ring("0 40 80 120 160"), 0.5, *words, unit=unit).status == "unit_mismatch"


@pytest.mark.parametrize(("unit", "expected"), [("rpm", 1200), ("x100rpm", 12), ("x1000rpm", 1.2)])
def test_a_multiplier_is_applied_once_whichever_unit_of_rotation_is_given(unit, expected):
    found = reading(TACHOMETER, 0.2, "RPMX1000", unit=unit)
    assert (found.value, found.unit) == (pytest.approx(expected), unit)


def test_a_range_in_tenths_needs_that_multiplier_on_the_dial():
    assert reading(TENS, 0.5, "X0.1MPA", min=0, max=1, unit="MPa").value == pytest.approx(0.5)
    assert reading(TENS, 0.5, "MPA", min=0, max=1, unit="MPa").status == "range_mismatch"


def test_a_multiplier_is_noticed_beside_a_unit_that_is_not_known():
    assert reading(TACHOMETER, 0.2, "X1000", min=0, max=6, unit="gal").status == "range_mismatch"


def test_a_shaft_that_turns_both_ways_may_be_slow():
    found = reading(ring("60 30 0 30 60"), 0.75, "RPM", min=-60, max=60, unit="rpm")
    assert found.value == pytest.approx(30)
