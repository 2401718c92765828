"""`helmsight run`, from GStreamer to a pseudo-terminal."""

import signal
import time

import numpy as np
import pytest

from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG

from support import listen, service, write_video

pytest.importorskip("gi")


@pytest.fixture(scope="module")
def cameras(voyage, tmp_path_factory):
    folder, panel = tmp_path_factory.mktemp("live"), Panel()
    sea = write_video(folder / "sea.mp4", [voyage.view(6, -3)] * 25, 50)
    dials = write_video(folder / "panel.mp4", [panel.picture(0)] * 5, 10)
    return f"""
        [cameras.bow]
        source = "file://{sea}"
        hfov_deg = {HFOV_DEG}
        tasks = ["sealine"]
        [cameras.panel]
        source = "gst: filesrc location={dials} ! decodebin ! imagefreeze"
        tasks = ["gauge"]
        [cameras.lost]
        source = "file://{folder}/missing.mp4"
        tasks = ["sealine"]
        [gauges.oil]
        camera = "panel"
        box = {list(panel.dials[0].box)}
        min = 0
        max = 10
        unit = "bar"
    """


def named(heard, name):
    return [fields[name] for fields in heard if name in fields]


def test_attitude_and_a_gauge_reach_the_port_while_a_camera_is_missing(cameras, terminal, tmp_path):
    (tmp_path / "c.toml").write_text(f'{cameras}\n[outputs.bridge]\nport = "{terminal.path}"')
    with service(tmp_path / "c.toml") as process:
        heard = listen(terminal, lambda h: len(named(h, "ROLL")) > 40 and len(named(h, "oil")) > 3)
        process.send_signal(signal.SIGTERM)
        log = process.communicate(timeout=10)[1]
    assert process.returncode == 0
    for name, expected, tolerance in (("ROLL", 6, 0.1), ("PTCH", -3, 0.1), ("oil", 5e5, 1e4)):
        assert np.abs([value - expected for _, value, _ in named(heard, name)]).max() < tolerance
    assert log.count("missing.mp4") == 1
    assert "assumed level" in log
    assert "Traceback" not in log


def test_an_absent_port_is_reported_and_used_once_it_appears(cameras, terminal, tmp_path):
    (tmp_path / "c.toml").write_text(f'{cameras}\n[outputs.bridge]\nport = "{tmp_path}/tty"')
    with service(tmp_path / "c.toml") as process:
        assert "does not exist" in next(line for line in process.stderr if "/tty" in line)
        (tmp_path / "tty").symlink_to(terminal.path)
        assert named(listen(terminal, lambda heard: named(heard, "ROLL")), "ROLL")[0][0] == "A"


def test_a_slow_line_is_not_overfilled(cameras, terminal, tmp_path):
    (tmp_path / "c.toml").write_text(
        f'{cameras}\n[outputs.a]\nport = "{terminal.path}"\nbaud = 4800'
    )
    start_s = time.monotonic()
    with service(tmp_path / "c.toml"):
        listen(terminal, lambda heard: len(named(heard, "ROLL")) >= 30)
    # A pseudo-terminal ignores the baud rate, so any pacing is Helmsight's own.
    assert time.monotonic() - start_s > 29 * 40 / 480


def test_pixels_that_are_not_square_give_the_same_attitude(sea_photo, terminal, tmp_path):
    squeeze = "videoscale ! video/x-raw,width=720,height=540,pixel-aspect-ratio=4/3"
    (tmp_path / "c.toml").write_text(
        f"""
        outputs.bridge.port = "{terminal.path}"
        [cameras.bow]
        source = "gst: filesrc location={sea_photo} ! jpegdec ! imagefreeze ! {squeeze}"
        hfov_deg = {HFOV_DEG}
        tasks = ["sealine"]
        """
    )
    with service(tmp_path / "c.toml"):
        fields = listen(terminal, len)[0]
    assert (fields["ROLL"][1], fields["PTCH"][1]) == pytest.approx((6, -3), abs=0.1)
