"""The shipped gauge models on rendered pictures, with nothing given."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from helmsight.perception.panel.boxes import overlap
from helmsight.rendering.dial.design import random_dial
from helmsight.rendering.dial.lookalikes import LOOKALIKES, lookalike
from helmsight.rendering.dial.marks import Shape, disc, polar
from helmsight.rendering.dial.needles import Needle
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.lettering import BUILT_IN

from panels import RED, dual_dial
from support import BOX, photograph, wall

INK = np.full(3, 30.0)
OIL = plain_dial(range(0, 11, 2), "bar")


def only(reader, image, **given):
    (reading,) = reader.read(image, **given)
    return reading


def with_marks(dial, *marks):
    return replace(dial, under=[*dial.under, *marks])


SCALES = {
    "plain": (OIL, 6.3, "bar"),
    "decimals": (plain_dial([0, 0.2, 0.4, 0.6, 0.8, 1], "MPa"), 0.33, "MPa"),
    "below zero": (plain_dial(range(-40, 61, 20), "°C"), -13, "C"),
    "unprinted minus": (
        plain_dial([-10, -5, 0, 5, 10], "A", texts=["10", "5", "0", "5", "10"]),
        -7,
        "A",
    ),
    "vacuum": (
        plain_dial(range(-30, 1, 5), "inHg", texts=["30", "25", "20", "15", "10", "5", "0"]),
        -12,
        "inHg",
    ),
    "anticlockwise": (plain_dial(range(0, 101, 20), "psi", ends_deg=(135, -135)), 28, "psi"),
    "uneven": (plain_dial(range(0, 51, 10), "V", shares=[0, 0.13, 0.3, 0.5, 0.74, 1]), 24, "V"),
    "short first": (
        plain_dial(range(0, 11, 2), "bar", shares=[0, 0.1, 0.325, 0.55, 0.775, 1]),
        3,
        "bar",
    ),
    "no zero": (
        plain_dial(range(0, 101, 20), "%", texts=["", *["20", "40", "60", "80", "100"]]),
        9,
        "%",
    ),
    "half dial": (plain_dial(range(0, 301, 100), "kPa", ends_deg=(-90, 90), dark=True), 170, "kPa"),
    "unknown unit": (plain_dial(range(0, 61, 10), "Zork"), 44, None),
}


@pytest.mark.parametrize("name", SCALES)
def test_the_scale_and_the_unit_are_read_off_the_dial(reader, name):
    dial, value, unit = SCALES[name]
    low, high = dial.scales[0].values[[0, -1]]
    reading = only(reader, photograph(dial, value))
    assert (reading.min, reading.max, reading.unit) == (low, high, unit)
    assert reading.value == pytest.approx(value, abs=0.012 * (high - low))
    assert overlap(reading.box, BOX) > 0.7


@pytest.mark.parametrize("legend", ["x1000 rpm", "RPM x1000", "x1000r/min"])
def test_a_multiplier_is_applied(reader, legend):
    reading = only(reader, photograph(plain_dial(range(7), legend), 2.5))
    assert (reading.max, reading.unit) == (6000, "rpm")
    assert reading.value == pytest.approx(2500, abs=70)


def test_a_tachometer_whose_multiplier_is_not_seen_gives_only_a_fraction(reader):
    reading = only(reader, photograph(plain_dial(range(7), "rpm"), 3))
    assert (reading.status, reading.value) == ("unclear_scale", None)
    assert reading.fraction == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("psi", [20, -9.82])
def test_a_compound_gauge_gives_its_vacuum_in_the_pressures_unit(reader, psi):
    values = np.array([-14.73, -9.82, -4.91, 0, 10, 20, 30])
    shares, texts = (values + 14.73) / 44.73, ["30", "20", "10", "0", "10", "20", "30"]
    reading = only(reader, photograph(plain_dial(values, "psi", shares=shares, texts=texts), psi))
    assert (reading.value, reading.unit) == (pytest.approx(psi, abs=0.6), "psi")


def test_numerals_that_agree_on_no_scale_give_no_value_and_no_fraction(reader):
    dial = plain_dial(range(6), "bar", texts=["7", "31", "4", "58", "12", "90"])
    reading = only(reader, photograph(dial, 1.5))
    assert (reading.status, reading.value, reading.min) == ("unclear_scale", None, None)
    assert reading.fraction is None
    assert "do not agree" in reading.message


def test_a_dual_scale_gives_the_outer_value_and_lists_the_inner(reader):
    reading = only(reader, photograph(dual_dial(), 72.5))
    assert (reading.value, reading.unit) == (pytest.approx(72.5, abs=2), "psi")
    (inner,) = reading.other_scales
    assert (inner.value, inner.unit) == (pytest.approx(5, abs=0.2), "bar")


@pytest.mark.parametrize("given", [{"unit": "Bar"}, {"min": 0, "max": 10}], ids=str)
def test_a_unit_or_a_range_picks_the_inner_scale(reader, given):
    assert only(reader, photograph(dual_dial(), 72.5), **given).value == pytest.approx(5, abs=0.2)


def test_a_unit_that_the_dial_contradicts_is_not_put_on_its_value(reader):
    reading = only(reader, photograph(OIL, 5), unit="psi")
    assert (reading.status, reading.value) == ("unit_mismatch", None)


def test_several_dials_come_in_reading_order_from_60_px_up(reader):
    boxes = [(60, 60, 460, 460), (600, 100, 820, 320), (1000, 160, 1060, 220), (640, 460, 800, 620)]
    image = wall((1280, 720), [(OIL, 2 + 2 * n, box) for n, box in enumerate(boxes)])
    readings = reader.read(image)
    assert min(overlap(r.box, box) for r, box in zip(readings, boxes, strict=True)) > 0.6
    assert [readings[n].value for n in (0, 1, 3)] == pytest.approx([2, 4, 8], abs=0.15)


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (4000, 3000)], ids=str)
def test_a_small_dial_is_found_in_a_large_picture(reader, size):
    image = np.full((size[1], size[0], 3), (120, 115, 110), np.uint8)
    image[800:900, 700:800] = wall((100, 100), [(OIL, 5, (18, 18, 82, 82))])
    assert overlap(only(reader, image).box, (718, 818, 782, 882)) > 0.6


def test_a_view_50_degrees_off_axis(reader):
    image = wall((640, 480), [(OIL, 7.4, (200, 80, 406, 400))], tilt_rad=np.radians(50))
    assert only(reader, image).value == pytest.approx(7.4, abs=0.15)


def test_a_sub_dial_is_found_beside_its_dial(reader):
    main = plain_dial(range(0, 51, 10), "°C", ends_deg=(-90, 90))
    main = replace(main, under=main.under[:-1])
    half = plain_dial(range(0, 101, 50), "%", ends_deg=(-90, 90))
    half = replace(half, under=half.under[4:-1])
    image = wall((700, 700), [(main, 20, (30, 30, 670, 670)), (half, 70, (200, 410, 500, 710))])
    assert [r.value for r in reader.read(image)] == pytest.approx([20, 70], abs=2)


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_clocks_portholes_wheels_and_fans_have_no_value(reader, kind):
    for seed in range(6):
        image = photograph(lookalike(np.random.default_rng([5, seed]), kind, BUILT_IN), None)
        assert [r.value for r in reader.read(image) + reader.read(image, BOX)] == [None] * 2


def test_an_empty_picture_gives_one_record(reader, voyage):
    reading = only(reader, voyage.picture(0))
    assert (reading.status, reading.box) == ("no_dial", None)


def test_random_instruments_are_never_out_by_a_sign_or_a_factor(reader):
    errors = []
    for seed in range(50):
        rng = np.random.default_rng([98, seed])
        dial = random_dial(rng, (BUILT_IN,))
        if dial.scales[0].numerals[0].text.isalpha():
            continue
        low, high = dial.scales[0].values[[0, -1]]
        value = rng.uniform(low, high)
        bare = replace(dial, under=[m for m in dial.under if all(m is not w for w in dial.words)])
        found = only(reader, photograph(bare, value), box=BOX).value
        errors += [] if found is None else [abs(found - value) / (high - low)]
    assert sum(error < 0.02 for error in errors) >= 35
    assert max(errors) < 0.04


def _without_ticks(first_deg, last_deg):
    gap = polar(np.radians(np.linspace(first_deg, last_deg, 12)))
    return with_marks(OIL, Shape(np.vstack([gap * 0.86, gap[::-1] * 1.08]), OIL.under[3].colour))


def _streaked(image):
    lamp = cv2.line(np.zeros((400, 400), np.float32), (205, 195), (300, 130), 1, 5)
    lamp = np.minimum(1.6 * cv2.GaussianBlur(lamp, (0, 0), 1.5), 1)[..., None]
    return np.rint(image * (1 - lamp) + 255 * lamp).astype(np.uint8)


def _long_tail():
    blade = np.array(
        [(0.004, -1), (0.03, 0.3), (0.08, 0.7), (-0.08, 0.7), (-0.03, 0.3), (-0.004, -1)]
    )
    return replace(OIL, needle=Needle([Shape(blade, INK), Shape(disc((0, 0.66), 0.1), INK)]))


def _set_point():
    red = Needle([replace(part, colour=RED) for part in OIL.needle.parts])
    return with_marks(OIL, *red.at(OIL.angle_of(8.5), np.zeros(2)))


ORANGE = plain_dial(range(0, 11, 2), "bar", dark=True)
DARK = replace(ORANGE, needle=Needle([replace(OIL.needle.parts[0], colour=np.full(3, 225.0))]))
FAULTS = {
    "blur that merges ticks": lambda v: cv2.GaussianBlur(photograph(OIL, v), (0, 0), 2.2),
    "motion blur": lambda v: cv2.blur(photograph(OIL, v), (7, 1)),
    "missing ticks": lambda v: photograph(_without_ticks(-70, 10), v),
    "a lamp's reflection": lambda v: _streaked(photograph(DARK, v)),
    "a shadow": lambda v: photograph(OIL, v, shadow=0.45, shadow_offset=np.array([0.07, 0.06])),
    "a long counterweight": lambda v: photograph(_long_tail(), v),
    "a red set-point pointer": lambda v: photograph(_set_point(), v),
    "mounted sideways": lambda v: photograph(OIL, v, turn_rad=np.pi / 2),
    "mounted upside down": lambda v: photograph(OIL, v, turn_rad=np.pi),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gives_the_right_value_or_a_reason(reader, fault):
    readings = {value: only(reader, FAULTS[fault](value)) for value in (0.7, 3.1, 4.6, 6.6, 9.3)}
    for value, reading in readings.items():
        assert reading.value == (pytest.approx(value, abs=0.2) if reading.status == "ok" else None)
    assert sum(reading.status == "ok" for reading in readings.values()) >= 4


def test_no_needle_at_all(reader):
    assert only(reader, photograph(OIL, None)).status == "no_needle"
    assert only(reader, _streaked(photograph(DARK, None))).status == "glare"


def test_a_reflection_does_not_make_a_red_needle_a_drag_pointer(reader):
    assert only(reader, photograph(ORANGE, 2)).value == pytest.approx(2, abs=0.2)
    reading = only(reader, _streaked(photograph(ORANGE, 2)))
    assert (reading.status, reading.value) == ("glare", None)
