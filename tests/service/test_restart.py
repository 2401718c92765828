"""`helmsight run`, stopped and started again, and the replay of its black box."""

import shutil
from itertools import groupby

import pytest

from helmsight.rendering.dial.plain import plain_dial

from rig import Running, grainy, recorded_results, until
from support import helmsight, records, wall, write_video

pytest.importorskip("gi")

DIAL = plain_dial(range(0, 11, 2), "bar")
LEFT, RIGHT = (30, 60, 290, 320), (370, 60, 630, 320)
CONFIG = f"""
    recording = {{ folder = "box", segment_s = 2 }}
    gauges.oil = {{ camera = "panel", box = {list(LEFT)}, min = 0, max = 10, unit = "bar" }}
    [cameras.panel]
    source = "file://CLIP"
    tasks = ["gauge"]
    find_dials = false
    mirror = true
"""


def start(folder, dials, label_x):
    picture = wall((700, 400), dials, [("OIL PORT", label_x, 375)])[:, ::-1].copy()
    clip = write_video(folder / "panel.mp4", grainy(picture), 5)
    shutil.rmtree(folder / "box", ignore_errors=True)
    return Running(folder, CONFIG.replace("CLIP", str(clip)))


def shows(service, status):
    return any(gauge["status"] == status for gauge in service.state()["gauges"])


def story(results):
    """Each value or status, once for each spell."""
    gauges = (x for x in results if x["type"] == "gauge")
    return [x for x, _ in groupby(round(x["value"]) if x["value"] else x["status"] for x in gauges)]


def replayed(path, *options):
    return story(records(helmsight("replay", path, "--json", *options)))


def test_a_knock_and_then_a_new_gauge_while_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(data := tmp_path / "data"))
    box = tmp_path / "box"
    with start(tmp_path, [(DIAL, 1, LEFT), (DIAL, 4, RIGHT)], 80) as service:
        until(lambda: list(data.rglob("oil-*.json")))
        service.stop()

    with start(tmp_path, [(DIAL, 8, LEFT), (DIAL, 1, RIGHT)], 420) as service:
        until(lambda: shows(service, "ok") and service.state()["recording"]["frames"] > 18)
        service.stop()
    kept = {x: x.read_bytes() for x in data.rglob("*.json")}
    assert story(recorded_results(box)) == replayed(box) == [1]
    assert replayed(box, "--start=1") == replayed(sorted(box.iterdir())[-2]) == [1]
    assert kept == {x: x.read_bytes() for x in data.rglob("*.json")}

    new = plain_dial(range(0, 11, 2), "bar", dark=True)
    with start(tmp_path, [(DIAL, 8, LEFT), (new, 3, RIGHT)], 420) as service:
        until(lambda: shows(service, "dial_mismatch"))
        assert helmsight("accept", "oil", "--config", tmp_path / "service.toml").returncode == 0
        until(lambda: shows(service, "ok"))
        service.stop()
        assert "helmsight accept --config FILE oil" in service.log
    assert story(recorded_results(box)) == replayed(box) == ["dial_mismatch", 3]
