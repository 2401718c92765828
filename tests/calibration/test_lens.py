import cv2
import numpy as np
import pytest

from helmsight.calibration.lens import Lens
from helmsight.core.errors import InputError


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_rays_undo_opencvs_projection(seed, fisheye):
    rng = np.random.default_rng(seed)
    spread = [0.02, 0.005, 0.002, 0.0005] if fisheye else [0.25, 0.02, 0.002, 0.002]
    distortion = rng.uniform(-1, 1, 4) * spread
    lens = Lens((1280, 720), (700, 705), (630, 370), tuple(distortion), fisheye)
    rays = np.column_stack([rng.uniform(-1, 1, (50, 2)) * (3 if fisheye else 0.55), np.ones(50)])
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    pixels = project(rays[None], np.zeros(3), np.zeros(3), lens.matrix(), distortion)[0]
    expected = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    assert lens.rays(pixels.reshape(-1, 2)) == pytest.approx(expected, abs=5e-5)


def test_a_pixel_that_no_ray_reaches_is_nan():
    lens = Lens((1280, 720), (500, 500), (640, 360), (-0.4, 0, 0, 0))
    rays = lens.rays(np.array([[0.0, 0], [640, 360]]))
    assert np.isnan(rays[0]).all()
    assert rays[1] == pytest.approx([0, 0, 1])


def test_resizing_keeps_each_direction():
    lens = Lens((1920, 1080), (1000, 1000), (950, 530), (-0.1, 0, 0, 0))
    pixels = np.array([[100.0, 200], [1500, 900]])
    small = lens.resized((640, 360)).rays((pixels + 0.5) / 3 - 0.5)
    assert small == pytest.approx(lens.rays(pixels), abs=5e-5)


def test_another_aspect_ratio_is_refused_but_rounding_is_not():
    lens = Lens((1920, 1080), (1000, 1000), (960, 540), origin="bow.yaml")
    assert lens.resized((854, 480)).size == (854, 480)
    with pytest.raises(InputError, match=r"640x480, but bow.yaml was calibrated at 1920x1080"):
        lens.resized((640, 480))
