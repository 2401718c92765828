"""The scale solver, on numerals whose readings and places are given."""

import math

import numpy as np
import pytest
from legends import FACE, Maps, printed, ring

from helmsight.perception.gauge.scale.numerals import place_numerals
from helmsight.perception.gauge.scale.rings import find_rings


def best_ring(texts):
    return find_rings(place_numerals(texts, Maps(texts, False)), (-math.inf, math.inf))[0]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("0 20 40 60", [0, 20, 40, 60]),
        ("0 20 90 60 80", [0, 20, 60, 80]),
        ("0 05 1 15 2 25", [0, 0.5, 1, 1.5, 2, 2.5]),
        ("0 02 04 06", [0, 0.2, 0.4, 0.6]),
        ("0 0.4 0.8 12 16", [0, 0.4, 0.8, 1.2, 1.6]),
        ("20 10 0 10 20 30 40", [-20, -10, 0, 10, 20, 30, 40]),
        ("0 _ 4 6 _ 10", [0, 4, 6, 10]),
        ("0.1 1 10 100 1000", [0.1, 1, 10, 100, 1000]),
    ],
)
def test_numerals_are_put_on_one_scale(texts, expected):
    assert [stop.value for stop in best_ring(ring(texts)).stops] == expected


def test_a_last_step_may_be_short():
    values = np.array([0, 50, 100, 150, 200, 230])
    found = best_ring(ring(list(map(str, values)), shares=values / 230))
    assert [stop.value for stop in found.stops] == values.tolist()


def test_serial_numbers_and_one_misread_change_no_value():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth = (np.arange(rng.integers(6, 11)) * rng.choice([0.5, 2, 10, 25, 400])).tolist()
        texts = [f"{value:g}" for value in truth]
        wrong = rng.integers(len(texts))
        texts[wrong] = str(rng.integers(11, 9999) | 1)
        numerals = ring(texts)
        places = FACE.pixels(rng.uniform(0, 6.2, 3), rng.uniform(0.2, 0.55, 3))
        clutter = [printed(str(rng.integers(9999)), place, True) for place in places]
        found = {x.numeral.text: x.value for x in best_ring(numerals + clutter).stops}
        found.pop(numerals[wrong], None)
        assert len(found) >= len(truth) - 2
        assert all(value == truth[numerals.index(text)] for text, value in found.items())
