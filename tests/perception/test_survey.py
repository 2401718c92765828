"""A dial's scales, from numerals and words whose readings and places are given."""

import numpy as np
import pytest

from helmsight.core.status import Status
from helmsight.core.units import parse_unit
from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.scale.survey import survey
from helmsight.perception.gauge.text.recogniser import Printed

FACE = Face(np.array([100.0, 100.0]), np.eye(2) / 90, np.zeros(2), 0)
START, SWEEP = np.radians([-135, 270])


class Maps:
    """As much of `DialMaps` as a survey looks at."""

    face, majors = FACE, np.zeros((0, 2))

    def __init__(self, is_closed):
        self.ends = Ends(0, 2 * np.pi) if is_closed else Ends(START, SWEEP, 0.9, 0.9)
        self._is_closed = is_closed

    def seen_share(self, first_rad, last_rad):
        """It is asked only about the gap between the ends."""
        return 1.0 if self._is_closed else 0.0

    def redness(self, text):
        return 0.0


def printed(text, centre, is_numeral):
    return Printed({text: 0.95}, np.array([centre, (6 * len(text), 0), (0, 9)]), is_numeral)


def ring(texts, radius=0.75, start=START, sweep=SWEEP):
    """Evenly spaced numerals. Those given as _ are unread."""
    texts = texts.split()
    places = FACE.pixels(start + np.linspace(0, sweep, len(texts)), radius)
    return [printed(x, place, True) for x, place in zip(texts, places, strict=True) if x != "_"]


def surveyed(numerals, *words, unit=None, is_closed=False):
    """Each scale's values at its clockwise start and end, and its unit."""
    texts = [printed(text, (100, 125 + 30 * n), False) for n, text in enumerate(words)]
    scales = survey(Maps(is_closed), numerals + texts, parse_unit(unit))
    if isinstance(scales, Status):
        return scales
    return [
        x and ((x.low, x.high, x.unit) if x.graduation.clockwise else (x.high, x.low, x.unit))
        for x in scales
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
    ],
    ids=["a vacuum, or anticlockwise", "no multiplier", "a lost zero"],
)
def test_a_scale_whose_sign_or_multiplier_is_in_doubt_is_withheld(numerals, words):
    assert surveyed(ring(numerals), *words) == [None]


@pytest.mark.parametrize("numerals", ["7 31 4 58 12 90", "0 _ _ _ _ 10", "0 1 2 _ _ _ _ _ _ _ _"])
def test_too_little_agreement_gives_no_scale(numerals):
    assert surveyed(ring(numerals)) is Status.UNCLEAR_SCALE


def test_a_given_unit_settles_the_sign():
    assert surveyed(ring("30 25 20 15 10 5 0"), unit="inHg") == [(-30, 0, "inHg")]


def test_a_clock_is_no_dial():
    hours = ring("_ 1 2 3 4 5 6 7 8 9 10 11 12", start=0, sweep=2 * np.pi)
    assert surveyed(hours, is_closed=True) is Status.NO_DIAL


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
