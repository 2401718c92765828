"""A dial's scales, from numerals and words whose readings and places are given."""

import numpy as np
import pytest
from legends import SMUDGE, SWEEP, layout, reading, ring

from helmsight.core.status import Status


def surveyed(numerals, *words, **given):
    """Each scale's values at its clockwise start and end, and its unit. The record's is first."""
    found = layout(numerals, *words, **given)
    return [
        x and ((x.low, x.high, x.unit) if x.graduation.clockwise else (x.high, x.low, x.unit))
        for x in (found.scale, *found.others)
    ]


@pytest.mark.parametrize(
    ("numerals", "words", "expected"),
    [
        ("0 2 4 6 8 10", ["BAR"], (0, 10, "bar")),
        ("0 2 4 6 8 10", [], (0, 10, None)),
        ("_ 20 40 60 80 _", [], (0, 100, None)),
        ("0 20 47 60 80 100", [], (0, 100, None)),
        ("-40 -20 0 20 40 60", ["°C"], (-40, 60, "C")),
        ("0 1 2 3 4 5 6", ["X1000RPM"], (0, 6000, "rpm")),
        ("0 1 2 3 4 5 6", ["RPM", "THOUSANDS"], (0, 6000, "rpm")),
        ("0 20 40 60 80", ["RPM", "HUNDREOS"], (0, 8000, "rpm")),
        ("0 2 4 6 8 10 12", ["°C", "X100"], (0, 1200, "C")),
        ("0 2 4 6 8 10", ["BAR", SMUDGE], (0, 10, "bar")),
        ("0 1 2 3 4 5 6", ["PSI"], (0, 6, "psi")),
        ("100 80 60 40 20 0", ["PSI"], (100, 0, "psi")),
        ("30 25 20 15 10 5 0", ["INHG"], (-30, 0, "inHg")),
        ("30 25 20 15 10 5 0", ["VACUUM"], (-30, 0, None)),
        ("-1 -0.8 -0.6 -0.4 -0.2 0", [], (-1, 0, None)),
        ("E _ F", [], (0, 1, None)),
        ("F _ E", [], (1, 0, None)),
    ],
)
def test_one_scale(numerals, words, expected):
    assert surveyed(ring(numerals), *words) == [expected]


@pytest.mark.parametrize(
    ("numerals", "words"),
    [
        ("30 25 20 15 10 5 0", []),
        ("0 1 2 3 4 5 6", ["RPM"]),
        ("0 1 2 3 4 5 6", ["X100RPM"]),
        ("0 1 2 3 4 5 6", ["PSI", SMUDGE]),
        ("0 1 2 3 4 5 6 7 8", [SMUDGE]),
    ],
    ids=[
        "a vacuum, or anticlockwise",
        "no multiplier",
        "a lost zero",
        "short for its unit",
        "counts in ones",
    ],
)
def test_a_scale_whose_sign_or_multiplier_is_in_doubt_is_withheld(numerals, words):
    assert surveyed(ring(numerals), *words) == [None]


@pytest.mark.parametrize("numerals", ["7 31 4 58 12 90", "0 _ _ _ _ 10", "0 1 2 _ _ _ _ _ _ _ _"])
def test_too_little_agreement_gives_no_scale(numerals):
    assert layout(ring(numerals)).fault is Status.UNCLEAR_SCALE


def test_a_given_unit_settles_the_sign():
    assert surveyed(ring("30 25 20 15 10 5 0"), unit="inHg") == [(-30, 0, "inHg")]


def test_a_clock_is_no_dial():
    hours = ring("_ 1 2 3 4 5 6 7 8 9 10 11 12", start=0, sweep=2 * np.pi)
    assert layout(hours, is_closed=True).fault is Status.NO_DIAL


def test_a_full_circle_ends_where_it_began():
    loads = ring("0 5 10 15 20 25 30 35 40 45 _", start=0, sweep=2 * np.pi)
    assert surveyed(loads, is_closed=True) == [(0, 50, None)]


def test_a_dual_scale_gives_its_outer_ring_first():
    numerals = ring("0 2 4 6 8 10", 0.5, sweep=SWEEP * 145 / 150) + ring("0 30 60 90 120 150")
    assert surveyed(numerals, "BAR", "PSI") == [(0, 150, "psi"), (0, 10, "bar")]


def test_an_inner_ring_never_stands_in_for_an_outer_one_that_is_unreadable():
    numerals = ring("0 2 4 6 8 10", 0.5) + ring("17 310 44 580 23", 0.85)
    assert surveyed(numerals) == [None, (0, 10, None)]


def test_one_scale_that_is_numbered_on_both_sides_counts_once():
    numerals = ring("0 20 40 60 80 100", 0.6) + ring("0 20 40 60 80 100", 1.2)
    assert surveyed(numerals) == [(0, 100, None)]


def test_a_compound_gauge_has_its_vacuum_in_the_other_sides_unit_and_may_be_given_from_zero():
    psi = np.array([-14.73, -9.82, -4.91, 0, 10, 20, 30])
    numerals = ring("30 20 10 0 10 20 30", shares=(psi + 14.73) / 44.73)
    assert surveyed(numerals, "PSI", "INHG") == [(pytest.approx(-14.73, abs=0.01), 30, "psi")]
    assert reading(numerals, 34.73 / 44.73, min=0, max=30).value == pytest.approx(20, abs=0.1)


def test_a_fraction_is_counted_the_way_that_the_numerals_run():
    found = reading(ring("6 5 4 3 2 1 0"), 0.98, "RPM")
    assert (found.value, found.fraction) == (None, pytest.approx(0.02, abs=0.005))


@pytest.mark.parametrize("numerals", ["_ _", "7 31 4 58 12 90", "30 25 20 15 10 5 0"])
def test_there_is_no_fraction_unless_the_direction_is_known(numerals):
    assert reading(ring(numerals), 0.98).fraction is None


@pytest.mark.parametrize(
    ("place", "status"), [(1.1, "over_range"), (1.19, "ambiguous"), (-0.06, "under_range")]
)
def test_a_needle_far_past_the_maximum_is_not_said_to_be_under_the_minimum(place, status):
    assert reading(ring("0 2 4 6 8 10"), place).status == status


def test_where_a_full_circle_closes_the_needle_may_be_at_either_end():
    loads = ring("0 5 10 15 20 25 30 35 40 45 _", start=0, sweep=2 * np.pi)
    found = reading(loads, 0.002, is_closed=True)
    assert (found.status, "cannot tell" in found.message) == ("ambiguous", True)


def test_a_logarithmic_scale_round_a_whole_face_has_no_zero():
    numerals = ring("1 10 100 1000", start=0, sweep=1.5 * np.pi)
    assert reading(numerals, 0.5, is_closed=True).value == pytest.approx(100, rel=0.02)


def test_a_needle_among_unread_numerals_below_zero_is_not_over_range():
    assert reading(ring("_ _ 0 20 40"), 0.025, "°C").status == "unclear_scale"


@pytest.mark.parametrize(
    ("texts", "values"),
    [("-1 _ 3 6 9 12 15", [-1, 0, 3, 6, 9, 12, 15]), ("_ 150 250 350 450", range(50, 451, 100))],
)
def test_a_scale_that_does_not_start_at_zero_is_not_made_to(texts, values):
    shares = np.subtract(values, values[0]) / np.ptp(values)
    assert surveyed(ring(texts, shares=shares)) == [(values[0], values[-1], None)]


def test_numerals_that_a_mirror_would_leave_legible_make_no_falling_scale():
    assert surveyed(ring("3 _ 1 0 1"), "BAR") == [None]
    assert surveyed(ring("3 2 1 0 1"), "BAR") == [(-3, 1, "bar")]


def test_a_squeezed_first_interval_is_allowed_for_though_the_needle_hides_its_numeral():
    numerals = ring("0 _ 200 300 400 500", shares=[0, 0.1, 0.325, 0.55, 0.775, 1])
    assert reading(numerals, 0.11).value == pytest.approx(104, abs=3)
