"""The shipped sea-line models on rendered seas."""

import cv2
import numpy as np
import pytest

from helmsight import Mount, SeaLineFinder
from helmsight.calibration.lens_file import load_lens
from helmsight.rendering.optics import add_noise, flat
from helmsight.rendering.voyage import HFOV_DEG, Voyage

from support import ROOT

PINHOLE, FISHEYE = (ROOT / "calibration" / f"camera-{n}.yaml" for n in ("pinhole", "fisheye"))
OPEN_SEA, COAST = -25, 55  # Headings


@pytest.mark.parametrize("heading", [OPEN_SEA, 0])
@pytest.mark.parametrize(("roll", "pitch"), [(0, 0), (25, 3), (-25, -8), (7, 10), (-12, -10)])
def test_attitude_past_a_ship_and_a_coast(finder, voyage, roll, pitch, heading):
    line = finder.find(voyage.view(roll, pitch, heading))
    assert (line.kind, line.trusted) == ("horizon", True)
    # The finder is not told the camera's height, so it sees the dip of 0.04 degrees as pitch.
    assert (line.roll_deg, line.pitch_deg) == pytest.approx((roll, pitch), abs=0.12)
    assert max(line.roll_sd_deg, line.pitch_sd_deg) < 0.3


def test_the_curve_is_in_the_sources_pixel_centres(finder):
    lens_px = 960 / np.tan(np.radians(HFOV_DEG / 2))
    line = finder.find(Voyage((1920, 1080)).view(0, 4, OPEN_SEA))
    expected = 539.5 + lens_px * np.tan(np.radians(4.0415))
    assert np.polyval(line.curve[::-1], [300, 960, 1600]) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("calibration", [PINHOLE, FISHEYE])
def test_a_calibrated_lens_on_a_turned_mount(calibration):
    mount = Mount(facing_deg=90, pitch_deg=-6, roll_deg=2)
    image = Voyage((1280, 720), load_lens(calibration), mount).view(5, -7, -10)
    with SeaLineFinder(camera=calibration, mount=mount, height_m=2) as finder:
        line = finder.find(image)
    assert (line.roll_deg, line.pitch_deg) == pytest.approx((5, -7), abs=0.1)


def test_a_bent_horizon_without_a_calibration_gives_its_curve_only(finder):
    line = finder.find(Voyage((1280, 720), load_lens(PINHOLE)).view(0, -14, OPEN_SEA))
    assert (line.status, line.roll_deg, line.pitch_deg, line.trusted) == ("ok", None, None, False)
    assert line.curve[2] > 0
    assert "Calibrate" in line.message


def test_without_a_focal_length_there_is_roll_but_no_pitch(voyage):
    with SeaLineFinder() as finder:
        line = finder.find(voyage.view(8, 3))
    assert line.roll_deg == pytest.approx(8, abs=0.1)
    assert (line.pitch_deg, line.pitch_sd_deg) == (None, None)


@pytest.mark.parametrize(
    ("bound", "trusted"),
    [
        ({}, False),
        ({"height_m": 2}, False),
        ({"height_m": 2, "min_shore_distance_m": 15}, False),
        ({"height_m": 2, "min_shore_distance_m": 200}, True),
    ],
)
def test_a_shore_is_trusted_only_when_its_error_is_bounded(bound, trusted):
    with SeaLineFinder(hfov_deg=HFOV_DEG, **bound) as finder:
        line = finder.find(Voyage((960, 540)).view(3, 0, COAST - 7))
    assert (line.kind, line.trusted) == ("shore", trusted)
    assert line.roll_deg == pytest.approx(3, abs=0.3)
    assert trusted or "min_shore_distance_m" in line.message


def _fog(voyage):
    opacity = np.clip(np.linspace(1.8, 0.7, 540), 0, 1)[:, None, None]
    return (voyage.view(0, 0) * (1 - opacity) + 190 * opacity).astype(np.uint8)


NO_LINE = {
    "sky": lambda voyage: voyage.view(0, 27),
    "water": lambda voyage: voyage.view(0, -27),
    "fog": _fog,
    "darkness": lambda _: add_noise(flat((540, 960), np.full(3, 6)), np.random.default_rng(0), 4),
    "noise": lambda _: np.random.default_rng(0).integers(0, 256, (540, 960, 3), np.uint8),
    "black": lambda _: np.zeros((540, 960, 3), np.uint8),
    "white": lambda _: np.full((540, 960, 3), 255, np.uint8),
    "covered": lambda voyage: cv2.resize(cv2.resize(voyage.view(0, 0) // 4, (2, 2)), (960, 540)),
    "capsized": lambda voyage: voyage.view(180, 0),
}


@pytest.mark.parametrize("scene", NO_LINE)
def test_no_line_is_claimed_where_there_is_none(finder, voyage, scene):
    line = finder.find(NO_LINE[scene](voyage))
    assert line.status != "ok"
    assert (line.curve, line.kind, line.roll_deg, line.trusted) == (None, None, None, False)


@pytest.mark.parametrize("size", [(853, 481), (400, 700), (160, 90), (3840, 2160)])
def test_any_shape_of_picture(finder, size):
    lines = {roll: finder.find(Voyage(size).view(roll, 2, OPEN_SEA)) for roll in (-5, 3, 14)}
    errors = [abs(line.roll_deg - roll) for roll, line in lines.items()]
    assert np.median(errors) < 0.2
    assert (np.array(errors) < [2 * line.roll_sd_deg for line in lines.values()]).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3)])
def test_a_tiny_picture_gives_a_reason(finder, shape):
    assert finder.find(np.zeros(shape, np.uint8)).status == "too_small"


def test_the_papers_net_finds_a_clear_line(voyage):
    with SeaLineFinder("paper", hfov_deg=HFOV_DEG) as finder:
        line = finder.find(voyage.view(4, -2, OPEN_SEA))
    assert (line.roll_deg, line.pitch_deg) == pytest.approx((4, -2), abs=0.3)
    assert not line.trusted
