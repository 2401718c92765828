"""A black box that kept every frame replays to what the boat said."""

import sys
import time

import cv2
import numpy as np
import pynmea2
import pytest

from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.optics import add_noise
from helmsight.rendering.voyage import HFOV_DEG

from rig import Running, grainy, recorded_results, until
from support import BOX, helmsight, photograph, records, write_video

pytest.importorskip("gi")

ROOMY = """
from helmsight.cli.main import main
from helmsight.service import recorder
recorder._MOST_FRAMES, recorder._NICENESS = 1000, 0  # So that a busy machine keeps them all too.
main()
"""


@pytest.fixture(scope="module")
def clips(voyage, tmp_path_factory):
    """Four seconds of rolling with a spell of fog, and of oil pressure that falls and recovers."""
    folder, oil = tmp_path_factory.mktemp("voyage"), plain_dial(range(0, 11, 2), "bar")
    views = [voyage.view(5 * np.sin(np.pi * n / 20), -2) for n in range(40)]
    views[30:34] = [np.full_like(views[0], 190)] * 4
    small = [cv2.resize(view, (480, 270), interpolation=cv2.INTER_AREA) for view in views]
    sea = (add_noise(view, np.random.default_rng(n), 4) for n, view in enumerate(small))
    dials = [picture for value in (5, 1) for picture in grainy(photograph(oil, value))]
    return write_video(folder / "bow.mp4", sea, 10), write_video(folder / "panel.mp4", dials, 5)


def test_statuses_alarms_and_drift(clips, bridge, cable, tmp_path):
    config = f"""{bridge}
        [recording]
        folder = "box"
        frame_hz = 100
        segment_s = 4
        [cameras.bow]
        source = "file://{clips[0]}"
        hfov_deg = {HFOV_DEG}
        tasks = ["sealine"]
        [cameras.panel]
        source = "file://{clips[1]}"
        tasks = ["gauge"]
        [gauges.oil]
        camera = "panel"
        box = {list(BOX)}
        low = 2
        [cameras.dead]
        source = "file:///no/such.mp4"
        tasks = ["gauge"]
        [gauges.fuel]
        camera = "dead"
        unreadable_s = 3
    """
    sentence = pynmea2.XDR("YX", "XDR", ("A", "1.0", "D", "PITCH"))
    news = (b"bridge: drift alarm", b"oil: low alarm", b"oil: low cleared", b"fuel: unreadable")

    def has_all_happened():
        cable.say(f"{sentence}\r\n".encode())
        time.sleep(0.05)
        return all(map(cable.times, news)) and len(cable.times(b"DRIFT_P")) > 3

    with Running(tmp_path, config, command=[sys.executable, "-c", ROOMY]) as service:
        until(has_all_happened, 90)
        assert service.state()["recording"]["dropped"] == 0
        service.stop()
    aboard = recorded_results(tmp_path / "box")
    replayed = records(helmsight("replay", tmp_path / "box", "--json"))
    # What was in hand at the stop may be on one side only.
    end_s = min(max(x["time_s"] for x in side) for side in (aboard, replayed)) - 1

    def same(kind, *fields):
        """Aboard's rows. A tick reads two clocks in turn, so its time is a little uncertain."""
        then, now = (
            sorted(
                (x for x in side if x["type"] == kind and x["time_s"] < end_s),
                key=lambda x: (x["source"], x["time_s"]),
            )
            for side in (aboard, replayed)
        )
        assert len(now) == len(then)
        for ours, theirs in zip(now, then, strict=True):
            expected = [theirs[field] for field in ("time_s", *fields)]
            assert [ours[x] for x in ("time_s", *fields)] == pytest.approx(expected, abs=0.05)
        return then

    assert {x["status"] for x in same("sealine", "status", "trusted")} >= {"ok", "no_line"}
    assert {x["status"] for x in same("gauge", "status", "name")} >= {"ok", "outlier"}
    alarms = same("alarm", "name", "alarm", "active", "cause")
    assert {x["alarm"] for x in alarms} == {"low", "unreadable", "drift"}
    assert same("drift", "pitch_deg")[-1]["pitch_deg"] == pytest.approx(3, abs=0.2)
