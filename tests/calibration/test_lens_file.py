from dataclasses import replace

import cv2
import numpy as np
import pytest

from helmsight.calibration.lens_file import load_lens
from helmsight.core.errors import ConfigError

from support import DATA, ROOT

EXAMPLE = ROOT / "calibration" / "camera-pinhole.yaml"


@pytest.mark.parametrize("seed", range(5))
def test_reads_what_opencv_writes(seed, tmp_path):
    rng = np.random.default_rng(seed)
    (fx, fy, cx, cy), distortion = rng.uniform(200, 470, 4), rng.normal(0, 10.0**-seed, (5, 1))
    storage = cv2.FileStorage(str(tmp_path / "c.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]))
    storage.write("distortion_coefficients", distortion)
    storage.release()
    lens = load_lens(tmp_path / "c.yml")
    assert (*lens.focal, *lens.centre, *lens.distortion) == pytest.approx(
        [fx, fy, cx, cy, *distortion.ravel()]
    )
    assert (lens.size, lens.fisheye) == ((640, 480), False)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("0.00001", "1e-05"),
        lambda text: "%YAML:1.0\n---\n" + text,
    ],
)
def test_a_resaved_file_gives_the_same_lens(resave, tmp_path):
    (tmp_path / "c.yaml").write_bytes(resave(EXAMPLE.read_text()).encode())
    assert replace(load_lens(tmp_path / "c.yaml"), origin=str(EXAMPLE)) == load_lens(EXAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("image_width", "width", "no 'image_width'"),
        ("1300.0, 0, 955.5", "1300,0, 0, 955,5", "camera_matrix should hold 9"),
        ("1300.0, 0, 955.5", "0, 0, 955.5", "above zero"),
        ("-0.28", "nan", "finite"),
        ("plumb_bob", "double_sphere", "double_sphere"),
        ("0, 0, 1]", "0, 0", "while parsing"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(old, new, cause, tmp_path):
    (tmp_path / "c.yaml").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(ConfigError, match=cause):
        load_lens(tmp_path / "c.yaml")


def test_no_cut_off_file_gives_another_lens(tmp_path):
    text, whole = EXAMPLE.read_text(), load_lens(EXAMPLE)
    for length in range(len(text)):
        (tmp_path / "c.yaml").write_text(text[:length])
        try:
            assert load_lens(tmp_path / "c.yaml").distortion == whole.distortion
        except ConfigError:
            continue


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "size", "fx", "k1", "fisheye"),
    [
        ("ros_usb_cam.yaml", (640, 480), 438.783, -0.362, False),
        ("ros_image_common.yaml", (640, 480), 1168.68, -1.045, False),
        ("opencv_left_intrinsics_head.yml", (640, 480), 535.916, -0.266, False),
        ("kalibr_euroc_radtan.yaml", (752, 480), 458.654, -0.283, False),
        ("kalibr_tum_vi_fisheye.yaml", (512, 512), 190.978, 0.003, True),
    ],
)
def test_reads_other_peoples_files(name, size, fx, k1, fisheye):
    lens = load_lens(DATA / "formats" / name)
    assert (lens.size, lens.fisheye) == (size, fisheye)
    assert (lens.focal[0], lens.distortion[0]) == pytest.approx((fx, k1), abs=1e-3)
