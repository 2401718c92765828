import cv2
import numpy as np
import pytest

import helmsight
from helmsight.calibration.camera import Camera
from helmsight.calibration.mount import Mount
from helmsight.perception.scene import label_scene
from helmsight.rendering.voyage import HFOV_DEG


class Drawn:
    """An engine that answers with a mask that is drawn for it."""

    image_shape = (1, 256, 384, 3)

    def __init__(self, *boxes):
        self.mask = np.repeat([2, 1], 32)[:, None].repeat(96, 1)
        for left, top, right, bottom in boxes:
            self.mask[top:bottom, left:right] = 0

    def run(self, **inputs):
        return {"classes": 5 * np.eye(3, dtype=np.float32)[self.mask].transpose(2, 0, 1)[None]}


def obstacles(*boxes, facing_deg=0):
    camera = Camera(hfov_deg=90, mount=Mount(facing_deg=facing_deg))
    return label_scene(Drawn(*boxes), np.zeros((640, 960, 3), np.uint8), camera).obstacles


BUOY, SHIP, BIRD, SHORE = (22, 44, 26, 48), (48, 26, 72, 33), (10, 5, 14, 9), (0, 24, 96, 32)


def test_a_buoy_and_a_ship_are_listed_and_a_bird_is_not():
    buoy, ship = obstacles(BUOY, SHIP, BIRD)
    assert (buoy.breaks_sea_line, ship.breaks_sea_line) == (False, True)
    assert (buoy.bearing_deg, ship.bearing_deg) == pytest.approx((-26.5, 13.3), abs=0.3)
    assert ship.width_deg == pytest.approx(26.6, abs=0.6)


def test_a_shore_from_side_to_side_is_no_obstacle_but_what_floats_before_it_is():
    assert not obstacles(SHORE)
    (boat,) = obstacles(SHORE, (40, 30, 50, 40))
    assert boat.box[::2] == pytest.approx((400, 500), abs=4)


def test_a_sliver_along_the_line_does_not_join_two_ships():
    assert len(obstacles((10, 26, 30, 33), (30, 31, 48, 32), SHIP)) == 2


def test_bearings_are_from_the_bow_and_wrap_astern():
    assert obstacles(BUOY, facing_deg=90)[0].bearing_deg == pytest.approx(63.5, abs=0.3)
    (astern,) = obstacles((44, 44, 56, 48), facing_deg=180)
    assert (astern.bearing_deg, astern.width_deg) == pytest.approx((-177.7, 14.2), abs=0.4)


def test_the_shipped_model_finds_water_sky_and_a_ship(voyage):
    image = voyage.view(0, 0, -54)
    cv2.fillPoly(image, [np.array([(610, 310), (750, 310), (775, 255), (590, 255)])], (35, 40, 120))
    cv2.rectangle(image, (620, 215), (680, 255), (235, 235, 235), -1)
    with helmsight.SceneLabeller(hfov_deg=HFOV_DEG, backend="onnx") as labeller:
        scene = labeller.label(image)
    assert (scene.map[:200] == 2).mean() > 0.97
    assert (scene.map[330:] == 1).mean() > 0.97
    ship = max(scene.obstacles, key=lambda obstacle: obstacle.width_deg)
    assert ship.box[::2] == pytest.approx((590, 775), abs=20)
