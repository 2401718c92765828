import cv2
import numpy as np
import pytest

from helmsight.calibration.lens import Lens
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.mount_file import load_mount
from helmsight.calibration.targets import target_picture
from helmsight.core.errors import ConfigError
from helmsight.rendering.boards import EVERYWHERE, board_photos
from helmsight.rendering.voyage import HFOV_DEG

from support import ROOT, helmsight, write_video

SIZE = (800, 600)
PINHOLE = Lens(SIZE, (620, 622), (405, 296), (-0.22, 0.06, 0, 0, 0))
FISHEYE = Lens(SIZE, (400, 400), (398, 304), (-0.03, 0.01, 0, 0), fisheye=True)
BOARDS = {
    "charuco": target_picture(70),
    "checkerboard": np.kron(np.indices((7, 10)).sum(0) % 2 * 255, np.ones((70, 70))).astype("u1"),
}


def photos(lens, board, **views):
    return board_photos(lens, BOARDS[board], **views)


def calibrate(folder, pictures, *options):
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{index}.png"), picture)
    return helmsight("calibrate", "camera", ".", *options, cwd=folder)


def worst_error_deg(found, lens):
    pixels = np.array([(x, y) for x in (100, 400, 700) for y in (100, 300, 500)], float)
    rays = found.rays(pixels), lens.rays(pixels)
    return np.degrees(np.linalg.norm(rays[0] - rays[1], axis=1)).max()


@pytest.mark.parametrize(
    ("lens", "board"), [(PINHOLE, "charuco"), (PINHOLE, "checkerboard"), (FISHEYE, "charuco")]
)
def test_a_lens_is_recovered(lens, board, tmp_path):
    done = calibrate(tmp_path, photos(lens, board), *["--fisheye"] * lens.fisheye)
    assert done.returncode == 0, done.stderr
    assert worst_error_deg(load_lens(tmp_path / "camera.yaml"), lens) < 0.15


def test_a_video_will_do(tmp_path):
    pictures = [cv2.cvtColor(p, cv2.COLOR_GRAY2BGR) for p in photos(PINHOLE, "charuco")]
    clip = write_video(tmp_path / "v.avi", np.repeat(pictures, 3, 0), 10)
    assert "12 views" in helmsight("calibrate", "camera", clip, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("views", "complaint"),
    [
        ({"aims": EVERYWHERE[:4]}, "4 different views"),
        ({"aims": [(x / 2.5 + 0.15, y) for x, y in EVERYWHERE]}, "never reaches the top right"),
        ({"tilt_rad": 0}, "tilted"),
    ],
)
def test_poor_coverage_is_refused(views, complaint, tmp_path):
    done = calibrate(tmp_path, photos(PINHOLE, "charuco", **views))
    assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    assert not (tmp_path / "camera.yaml").exists()


def test_the_target_is_shipped_and_can_be_written(tmp_path):
    helmsight("calibrate", "target", cwd=tmp_path)
    for path in (tmp_path / "target.pdf", ROOT / "calibration" / "target-a4.pdf"):
        assert b"/MediaBox [ 0 0 841." in path.read_bytes()


def test_the_mount_is_found_through_an_unfinished_roll(voyage, tmp_path):
    times = np.arange(0, 14.3, 0.1)
    pictures = (voyage.view(2.5 + 6 * np.sin(1.6 * t), -4 + np.sin(2.3 * t)) for t in times)
    clip = write_video(tmp_path / "v.avi", pictures, 10)
    helmsight("calibrate", "mount", clip, "--hfov", HFOV_DEG, "--facing=90", cwd=tmp_path)
    mount = load_mount(tmp_path / "mount.toml")
    assert (mount.facing_deg, mount.roll_deg, mount.pitch_deg) == pytest.approx(
        (90, 2.5, -4), abs=0.15
    )


def test_a_clip_with_no_horizon_gives_no_mount(tmp_path):
    clip = write_video(tmp_path / "v.avi", [np.full((360, 640, 3), 180, np.uint8)] * 12, 10)
    done = helmsight("calibrate", "mount", clip, "--hfov=70", cwd=tmp_path)
    assert (done.returncode, "0 of 12 frames" in done.stderr) == (1, True)


@pytest.mark.parametrize("text", ["", "format = 1\nfacing_deg = 90\npitch_deg = -5\n"])
def test_a_cut_mount_file_does_not_pass_for_a_level_mount(tmp_path, text):
    (tmp_path / "mount.toml").write_text(text)
    with pytest.raises(ConfigError, match="roll_deg"):
        load_mount(tmp_path / "mount.toml")
