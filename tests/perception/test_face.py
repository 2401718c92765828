import numpy as np
import pytest

from helmsight.perception.gauge.geometry.face import fit_face
from helmsight.perception.gauge.geometry.maps import Heat, stretch_box
from helmsight.perception.gauge.geometry.peaks import peaks
from helmsight.rendering.dial.marks import polar, project
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.dial.shot import Pose
from helmsight.training.gauge.targets import Example


def blank():
    return Example.empty(np.zeros((256, 256, 3), np.uint8))


@pytest.mark.parametrize("seed", range(20))
def test_undoing_perspective_spaces_the_scale_evenly(seed):
    rng = np.random.default_rng(seed)
    pose = Pose(rng.uniform(0, 0.85), rng.uniform(0, 6), rng.uniform(0, 6), rng.uniform(4, 10))
    view = pose.homography(plain_dial([0, 1], ""), np.array([12, 12, 244, 244.0]))
    angles = np.radians(np.linspace(-135, 135, 200))
    points, example = project(view, polar(angles)), blank()
    example.mark(Heat.RIDGE, points, 0.9)
    face = fit_face(
        example.heat[Heat.RIDGE].astype(np.float32), project(view, np.zeros(2)), np.ones(2)
    )
    found, radii = face.polar(points)
    assert np.ptp(np.unwrap(found) - angles) < np.radians(1.5)
    assert radii == pytest.approx(1, abs=0.02)
    assert face.pixels(found, radii) == pytest.approx(points)


@pytest.mark.parametrize("seed", range(10))
def test_a_peak_is_found_between_cells(seed):
    point, example = np.random.default_rng(seed).uniform(20, 230, 2), blank()
    example.mark(Heat.TIP, point, 1.3)
    assert peaks(example.heat[Heat.TIP].astype(np.float32), 0.2, 1)[0][0] == pytest.approx(
        point, abs=0.05
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_crop_maps_back_to_the_picture(seed):
    rng = np.random.default_rng(seed)
    corner, extent = rng.uniform(0, 200, 2), rng.uniform(100, 1500, 2)
    spot = corner + extent * rng.uniform(0.3, 0.7, 2)
    x, y = np.exp(-0.5 * ((np.arange(1801) - spot[:, None]) / (extent[:, None] / 40)) ** 2)
    crop, to_image = stretch_box(
        (255 * np.outer(y, x)).astype(np.uint8), (*corner, *corner + extent), 256
    )
    centre = [np.average(np.arange(256), weights=crop.sum(axis)) for axis in (0, 1)]
    assert to_image @ [*centre, 1] == pytest.approx(spot, abs=0.2)
