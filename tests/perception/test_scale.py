import numpy as np
import pytest

from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.scale.graduation import graduate
from helmsight.perception.gauge.scale.matching import Mark

SWEEP = 4.7
ENDS = Ends(0, SWEEP, 0.8, 0.8)


def ring(texts, radius=0.75, shares=None):
    texts = texts.split()
    shares = np.linspace(0, 1, len(texts)) if shares is None else shares
    return [
        Mark(t, 0.95, SWEEP * s, radius, ticks=[0])
        for t, s in zip(texts, shares, strict=True)
        if t != "_"
    ]


def value(marks, low, high, place):
    return low + (high - low) * graduate(marks, ENDS, low, high).share_at(place * SWEEP)[0]


@pytest.mark.parametrize(
    ("texts", "low", "high", "expected"),
    [
        ("0 2 4 6 8 10", 0, 10, 3),
        ("10 8 6 4 2 0", 0, 10, 7),
        ("0 2 9 6 3 10", 0, 10, 3),
        ("_ 20 _ 60 80 _", 0, 100, 30),
        ("0 02 04 0.6 08 1", 0, 1, 0.3),
        ("30 25 20 15 10 5 0", -30, 0, -21),
        ("10 5 0 5 10", -10, 10, -4),
        ("0 1 2 3 4 5 6", 0, 6000, 1800),
        ("F _ E", 0, 1, 0.7),
    ],
)
def test_numerals_give_the_value(texts, low, high, expected):
    assert value(ring(texts), low, high, 0.3) == pytest.approx(expected)


def test_an_uneven_scale_is_interpolated_between_its_numerals():
    marks = ring("0 100 200 300 400 500", shares=[0, 0.08, 0.32, 0.56, 0.79, 1])
    assert value(marks, 0, 500, 0.2) == pytest.approx(150, abs=1)


def test_the_range_chooses_the_ring_of_a_dual_scale():
    marks = ring("0 50 100 150", 1.2) + ring("0 2 4 6 8 10", 0.7, np.arange(6) * 29 / 150)
    assert value(marks, 0, 150, 0.58) == pytest.approx(87)
    assert value(marks, 0, 10, 0.58) == pytest.approx(6)


@pytest.mark.parametrize(("low", "high"), [(0, 100), (0, 16), (-40, 160)])
def test_a_range_that_the_numerals_contradict_is_refused(low, high):
    assert graduate(ring("0 10 20 30 40 50 60"), ENDS, low, high) == "range_mismatch"


def test_with_no_numerals_the_direction_is_not_guessed():
    assert graduate([], ENDS, 0, 10) == "unclear_scale"
