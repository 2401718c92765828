import cv2
import numpy as np
import pytest

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens import Lens
from helmsight.calibration.mount import Mount, rotation
from helmsight.perception.sealine.attitude import AttitudeSolver

LENS = Lens((1920, 1080), (1000, 1000), (959.5, 539.5), origin="test")


def solve(camera, pixels, shore=False):
    return AttitudeSolver(camera).solve(
        camera.calibration, pixels, np.ones(len(pixels)), 0.5, shore=shore
    )


def degrees(attitude):
    return np.degrees([attitude.roll_rad, attitude.pitch_rad])


def test_starboard_roll_raises_the_right_end_and_bow_up_lowers_the_line():
    pixels = np.linspace((0, 797.52), (1919, 459.15), 20)
    assert degrees(solve(Camera(LENS), pixels)) == pytest.approx([10, 5], abs=1e-3)


def test_a_starboard_camera_sees_roll_as_height():
    pixels = np.linspace((0, 539.5), (1919, 539.5), 20) - (0, 1000 * np.tan(np.radians(5)))
    attitude = solve(Camera(LENS, mount=Mount(facing_deg=90)), pixels)
    assert degrees(attitude) == pytest.approx([5, 0], abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_recovers_any_attitude_through_any_mount_lens_and_dip(seed):
    rng = np.random.default_rng(seed)
    fisheye = bool(seed % 2)
    distortion = (0.02, -0.003, 0, 0) if fisheye else (-0.2, 0.05, 0.001, -0.001)
    lens = Lens((1920, 1080), (1000, 1010), (950, 545), distortion, fisheye, "test")
    mount = Mount(
        facing_deg=rng.uniform(-180, 180),
        pitch_deg=rng.uniform(-10, 5),
        roll_deg=rng.uniform(-5, 5),
    )
    camera = Camera(lens, mount=mount, height_m=rng.uniform(1, 30))
    truth = rng.uniform(-1, 1, 2) * (20, 10)
    bearings = np.radians(mount.facing_deg + np.linspace(-30, rng.uniform(0, 30), 30))
    world = np.column_stack(
        [np.cos(bearings), np.sin(bearings), np.full(30, np.tan(camera.dip_rad()))]
    )
    rays = world @ rotation(0, *np.radians(truth[::-1])) @ mount.body_from_camera()
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    pixels = project(rays[None], np.zeros(3), np.zeros(3), lens.matrix(), np.array(distortion))[0]
    assert degrees(solve(camera, pixels.reshape(-1, 2))) == pytest.approx(truth, abs=0.005)


def test_a_short_line_is_less_sure_of_roll():
    whole, part = (
        solve(Camera(LENS), np.linspace((960 - r, 540), (960 + r, 540), 20)) for r in (900, 30)
    )
    assert part.roll_sd_rad > 3 * whole.roll_sd_rad


@pytest.mark.parametrize("distances_m", [(100, 100), (100, 5000), (5000, 100)])
def test_a_bounded_shore_is_within_twice_its_deviation(distances_m):
    rows = 539.5 + 1000 * 2 / np.array(distances_m)
    pixels = np.linspace((360, rows[0]), (1560, rows[1]), 30)
    attitude = solve(Camera(LENS, height_m=2, min_shore_distance_m=100), pixels, shore=True)
    assert abs(attitude.roll_rad) <= 2 * attitude.roll_sd_rad
    assert abs(attitude.pitch_rad) <= 2 * attitude.pitch_sd_rad
