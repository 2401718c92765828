import numpy as np
import pytest

from helmsight.perception.gauge.scale.matching import Mark
from helmsight.perception.gauge.scale.rings import find_rings
from helmsight.perception.gauge.text.recogniser import decode, strips


def ring(texts, radius=0.75):
    texts = texts.split()
    places = np.linspace(0, 4.7, len(texts))
    return [
        Mark(t, 0.95, p, radius, ticks=[0]) for t, p in zip(texts, places, strict=True) if t != "_"
    ]


def values(marks):
    return [stop.value for stop in find_rings(marks)[0].stops]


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
    ],
)
def test_numerals_are_put_on_one_scale(texts, expected):
    assert values(ring(texts)) == expected


def test_serial_numbers_and_one_misread_change_no_value():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth = (np.arange(rng.integers(6, 11)) * rng.choice([0.5, 2, 10, 25, 400])).tolist()
        marks = ring(" ".join(f"{value:g}" for value in truth))
        wrong = rng.integers(len(marks))
        marks[wrong] = marks[wrong]._replace(text=str(rng.integers(11, 9999) | 1))
        clutter = [
            Mark(str(rng.integers(9999)), 0.95, rng.uniform(0, 6.2), rng.uniform(0.2, 0.55))
            for _ in range(3)
        ]
        stops = [stop for stop in find_rings(marks + clutter)[0].stops if stop.mark != wrong]
        assert len(stops) >= len(truth) - 2
        assert all(stop.value == truth[stop.mark] for stop in stops)


def test_the_decoder_adds_up_the_paths_of_one_text():
    steps = [[("1", 1.0)], [("1", 0.3), ("_", 0.3), (".", 0.4)], [("5", 1.0)]]
    assert decode(steps) == pytest.approx({"15": 0.6, "1.5": 0.4})
    assert list(decode([[("0", 1.0)], [("_", 1.0)], [("0", 1.0)]])) == ["00"]


def test_every_crop_lies_whole_on_one_strip():
    rng = np.random.default_rng(1)
    crops = [np.full((24, 4 * rng.integers(7, 31)), n + 1, np.uint8) for n in range(40)]
    seen = {}
    for strip, places in strips(crops, 320):
        seen |= {n: strip[:, 4 * at.start : 4 * at.stop, 0] for n, at in places.items()}
    assert all(np.array_equal(seen[n], crop) for n, crop in enumerate(crops))
