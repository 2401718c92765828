"""Pictures that have left and right swapped."""

import cv2
import numpy as np
import pytest

from helmsight.black_box.notes import camera_topics, config_notes
from helmsight.black_box.segment import Segment
from helmsight.calibration.lens import Lens
from helmsight.config.vessel import load_config
from helmsight.core.frames import as_jpeg
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.voyage import HFOV_DEG

from bags import EPOCH_S
from fakes import frame
from support import helmsight, records, wall, write_video

BOX = (20, 40, 340, 360)
"""Well off the middle, so that it holds the dial only in the corrected picture."""


@pytest.fixture(scope="module")
def picture():
    return wall((700, 400), [(plain_dial(range(0, 101, 20), "C"), 25, BOX)])


def write_config(path, mirror):
    path.write_text(f"""
        cameras.panel = {{ source = "csi://0", tasks = ["gauge"], mirror = {str(mirror).lower()} }}
        gauges.water = {{ camera = "panel", box = {list(BOX)} }}
    """)
    return path


def last_reading(*arguments):
    last = records(helmsight(*arguments, "--json"))[-1]
    return last["value"] and round(last["value"]), last["unit"]


def test_a_photo_is_read_and_calibrated_in_the_corrected_picture(picture, tmp_path):
    photo, file = tmp_path / "a.png", tmp_path / "a.toml"
    cv2.imwrite(str(photo), picture[:, ::-1])
    assert last_reading("gauge", photo, "--mirror", "--box", "20,40,340,360") == (25, "C")
    assert helmsight("calibrate", "dial", photo, "--mirror", "--out", file).returncode == 0
    assert last_reading("gauge", photo, "--mirror", "--dial", file) == (25, "C")


def test_roll_has_its_true_sign(voyage, tmp_path):
    mirrored = cv2.flip(voyage.view(6, -3), 1)
    cv2.imwrite(str(tmp_path / "a.png"), mirrored)
    clip = write_video(tmp_path / "a.mp4", [mirrored], 5)
    for command, path in (("sealine", tmp_path / "a.png"), ("replay", clip)):
        (line,) = records(helmsight(command, path, "--mirror", "--hfov", HFOV_DEG, "--json"))
        assert (line["roll_deg"], line["pitch_deg"]) == pytest.approx((6, -3), abs=0.2)


def test_a_video_is_corrected_by_its_cameras_setting(picture, tmp_path):
    clip = write_video(tmp_path / "a.mp4", [cv2.flip(picture, 1)] * 4, 5)
    config = write_config(tmp_path / "a.toml", mirror=True)
    assert last_reading("replay", clip, "--config", config) == (25, "C")


@pytest.mark.parametrize(
    ("aboard", "options"),
    [
        (True, []),
        (True, ["--config", True]),
        (True, ["--config", False]),
        (True, ["--mirror", "--task=gauge"]),
        (False, ["--config", True]),
    ],
    ids=str,
)
def test_a_black_box_is_corrected_once(picture, aboard, options, tmp_path):
    config = load_config(write_config(tmp_path / "aboard.toml", aboard))
    image = picture if aboard else cv2.flip(picture, 1)
    segment = Segment(tmp_path / "a.mcap", config_notes(config))
    for n in range(4):
        own = frame(EPOCH_S + n / 5, "panel", image)
        segment.add_frame(camera_topics(config)["panel"], own, as_jpeg(image, 90), None)
    segment.close()
    given = [write_config(tmp_path / "a.toml", x) if isinstance(x, bool) else x for x in options]
    assert last_reading("replay", segment.path, *given) == (25, "C")


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_bags_own_lens_is_mirrored_with_its_pictures(fisheye):
    lens = Lens((640, 480), (500, 510), (300, 250), (-0.1, 0.02, 0.004, 0.006), fisheye)
    pixels = np.array([(40.0, 60), (500, 400)])
    rays = lens.mirrored().rays(pixels * (-1, 1) + (639, 0))
    assert rays == pytest.approx(lens.rays(pixels) * (-1, 1, 1), abs=1e-5)
