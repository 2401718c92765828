import shutil
import time

import cv2
import pytest

from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG

from support import helmsight, records, transducers, write_video


def test_every_frame_gets_a_record_and_twice_the_same(sea_video, voyage, tmp_path):
    done = helmsight(
        "replay", sea_video, "--hfov", HFOV_DEG, "--json", "--video", tmp_path / "o.mp4"
    )
    assert (done.returncode, len(records(done))) == (0, 40)
    for record in records(done):
        truth = voyage.attitude_deg(record["time_s"])
        assert (record["roll_deg"], record["pitch_deg"]) == pytest.approx(truth, abs=0.15)
    assert helmsight("replay", sea_video, "--hfov", HFOV_DEG, "--json").stdout == done.stdout
    assert cv2.VideoCapture(str(tmp_path / "o.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 40


def test_serial_speaks_at_the_recordings_pace(sea_video, terminal):
    start_s = time.monotonic()
    done = helmsight("replay", sea_video, "--hfov", HFOV_DEG, "--json", "--serial", terminal.path)
    assert time.monotonic() - start_s > 39 / 20
    rolls = [transducers(line)["ROLL"][1] for line in terminal.lines()]
    measured = [round(record["roll_deg"], 2) for record in records(done)]
    assert len(rolls) > 20
    assert set(rolls) <= set(measured)
    assert rolls[-1] == measured[-1]


def test_a_config_gives_the_gauges_and_its_outputs_stay_shut(terminal, tmp_path):
    panel = Panel()
    video = write_video(tmp_path / "clip.mp4", map(panel.picture, range(4)), 1)
    (tmp_path / "c.toml").write_text(
        f"""
        cameras.bow = {{source = "csi://0", tasks = ["sealine"]}}
        cameras.panel = {{source = "csi://1", tasks = ["gauge"]}}
        gauges.oil = {{camera = "panel", box = {list(panel.dials[0].box)}, min = 0, max = 10}}
        outputs.bridge.port = "{terminal.path}"
        """
    )
    unsure = helmsight("replay", video, "--config", tmp_path / "c.toml")
    assert unsure.returncode == 2
    assert "--topic with one of: bow, panel" in unsure.stderr
    done = helmsight("replay", video, "--config", tmp_path / "c.toml", "--topic", "panel", "--json")
    expected = [panel.value(panel.dials[0].name, time_s) for time_s in range(4)]
    assert [record["value"] for record in records(done) if record["name"]] == pytest.approx(
        expected, abs=0.1
    )
    assert terminal.lines() == []


def test_a_bad_picture_in_a_folder_spoils_only_itself(sea_photo, tmp_path):
    shutil.copy(sea_photo, tmp_path / "z.jpg")
    (tmp_path / "t.jpg").write_text("no")
    done = helmsight("replay", tmp_path, "--json", "--fps", 10)
    assert (done.returncode, [record["time_s"] for record in records(done)]) == (1, [0, 0.2])


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 99])
def test_a_bad_recording_gets_one_line(content, tmp_path):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    done = helmsight("replay", tmp_path / "a.mp4")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


def test_an_absent_port_gets_one_line(sea_video, tmp_path):
    done = helmsight("replay", sea_video, "--serial", tmp_path / "tty")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "does not exist" in done.stderr


def test_the_video_cannot_replace_the_recording_even_through_a_link(sea_video, tmp_path):
    before = sea_video.read_bytes()
    (tmp_path / "link.avi").symlink_to(sea_video)
    assert helmsight("replay", sea_video, "--video", tmp_path / "link.avi").returncode == 2
    assert sea_video.read_bytes() == before
