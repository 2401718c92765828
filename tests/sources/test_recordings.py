import shutil

import pytest

from helmsight.core.errors import InputError
from helmsight.sources.recordings import open_recording


def test_a_video_has_its_own_timestamps(sea_video):
    times = [frame.time_s for frame in open_recording(sea_video).frames("bow")]
    assert times == pytest.approx([index / 20 for index in range(40)])


def test_a_cut_off_video_gives_its_frames_and_then_says_so(sea_video, tmp_path):
    whole = sea_video.read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    *frames, error = open_recording(tmp_path / "cut.avi").frames("bow")
    assert len(frames) > 5
    assert f"{len(frames)} of its 40 frames" in str(error)


def test_text_is_not_a_video(tmp_path):
    (tmp_path / "notes.txt").write_text("Log of the voyage\n" * 500)
    with pytest.raises(InputError, match="not a video"):
        open_recording(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("stems", "fps", "expected"),
    [
        (
            ["1403636579763555584", "1403636579813555456"],
            None,
            [1403636579.763556, 1403636579.813555],
        ),
        (["cam_1403636579.5", "cam_1403636579.25"], None, [1403636579.25, 1403636579.5]),
        (["frame9", "frame10"], 4, [0, 0.25]),
        (["20270102083000", "20270102083001"], None, [0, 1]),
    ],
)
def test_how_a_folder_is_timed(stems, fps, expected, sea_photo, tmp_path):
    (tmp_path / "frames").mkdir()
    for stem in stems:
        shutil.copy(sea_photo, tmp_path / "frames" / f"{stem}.jpg")
    times = [frame.time_s for frame in open_recording(tmp_path / "frames", fps).frames("bow")]
    assert times == pytest.approx(expected, abs=1e-5)
