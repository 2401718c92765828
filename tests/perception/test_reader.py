"""The shipped gauge models on rendered dials."""

import cv2
import numpy as np
import pytest

from helmsight.rendering.dial.design import random_dial
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.lettering import BUILT_IN

from support import BOX, photograph

VALUES = range(0, 101, 20)
DIAL = plain_dial(VALUES, "psi")


def read(reader, image, low=0, high=100):
    (reading,) = reader.read(image, BOX, low, high)
    return reading


@pytest.mark.parametrize("value", [4, 37, 50, 96])
@pytest.mark.parametrize(
    "style", [{}, {"dark": True}, {"ends_deg": (135, -135)}, {"ends_deg": (-90, 90)}], ids=str
)
def test_light_dark_anticlockwise_and_half_dials(reader, style, value):
    reading = read(reader, photograph(plain_dial(VALUES, "psi", **style), value))
    assert reading.value == pytest.approx(value, abs=1)
    assert 0 < reading.sd < 2


@pytest.mark.parametrize("turn_deg", range(0, 360, 45))
@pytest.mark.parametrize("tilt_deg", [0, 45])
def test_any_rotation_and_a_slanting_view(reader, turn_deg, tilt_deg):
    image = photograph(
        DIAL, 71, turn_rad=np.radians(turn_deg), tilt_rad=np.radians(tilt_deg), tilt_axis_rad=1
    )
    assert read(reader, image).value == pytest.approx(71, abs=1.5)


@pytest.mark.parametrize("kind", ["round", "square", "corner", "window"])
def test_random_instruments_are_mostly_read_and_never_far_out(reader, kind):
    errors = []
    for seed in range(20):
        rng = np.random.default_rng([99, seed])
        dial = random_dial(rng, (BUILT_IN,), kind)
        low, high = dial.scales[0].values[[0, -1]].tolist()
        value = rng.uniform(low, high)
        found = read(reader, photograph(dial, value), low, high).value
        errors += [] if found is None else [abs(found - value) / (high - low)]
    assert sum(error < 0.02 for error in errors) >= 13
    assert (sorted(errors)[-2] < 0.04, max(errors) < 0.06) == (True, True)


def test_a_needle_on_its_stop_pin_reads_the_minimum(reader):
    assert read(reader, photograph(DIAL, -1.5)).value == 0


@pytest.mark.parametrize(("value", "status"), [(-8, "under_range"), (106, "over_range")])
def test_a_needle_past_an_end_has_no_value(reader, value, status):
    reading = read(reader, photograph(DIAL, value))
    assert (reading.status, reading.value) == (status, None)


def _glare(image):
    spot = cv2.circle(np.zeros((400, 400), np.float32), (200, 140), 105, 1, -1)
    spot = cv2.GaussianBlur(spot, (0, 0), 8)[..., None]
    return np.rint(image * (1 - spot) + 255 * spot).astype(np.uint8)


FAULTS = {
    "no_needle": lambda: photograph(DIAL, None),
    "glare": lambda: _glare(photograph(DIAL, 50)),
    "blurred": lambda: cv2.GaussianBlur(photograph(DIAL, 50), (0, 0), 8),
    "no_dial": lambda: cv2.circle(photograph(DIAL, 50), (200, 200), 170, (90, 110, 130), -1),
    "too_dark": lambda: photograph(DIAL, 50) // 100,
}


@pytest.mark.parametrize("status", FAULTS)
def test_a_fault_gives_its_reason_and_no_value(reader, status):
    reading = read(reader, FAULTS[status]())
    assert (reading.status, reading.value, reading.sd) == (status, None, None)


def test_a_cloth_over_the_needle_does_not_make_its_tail_the_needle(reader):
    image = photograph(DIAL, 12)
    image[:, :205] = 90
    assert read(reader, image).value is None


def test_the_wrong_range_gives_no_value(reader):
    assert read(reader, photograph(DIAL, 50), 0, 16).status == "range_mismatch"


@pytest.mark.parametrize(
    ("box", "status"), [((300, 300, 700, 700), "box_outside"), ((0, 0, 9, 9), "too_small")]
)
def test_a_box_that_cannot_hold_the_dial(reader, box, status):
    assert reader.read(photograph(DIAL, 50), box, 0, 100)[0].status == status


def test_a_dial_that_fills_the_picture_needs_no_box(reader):
    (reading,) = reader.read(photograph(DIAL, 64)[30:370, 30:370], min=0, max=100)
    assert reading.value == pytest.approx(64, abs=1)
