"""A black box that holds several starts of the service."""

import pytest

from helmsight.black_box.notes import camera_topics, config_notes
from helmsight.black_box.segment import Segment
from helmsight.config.vessel import Config
from helmsight.core.frames import as_jpeg
from helmsight.core.samples import Start, Tick
from helmsight.rendering.dial.plain import plain_dial

from bags import EPOCH_S
from fakes import frame
from support import BOX, helmsight, photograph, records

CONFIG = Config(
    cameras={"panel": {"source": "csi://0", "tasks": ["gauge"], "find_dials": False}},
    gauges={"oil": {"camera": "panel", "box": BOX, "low": 2, "unreadable_s": 3}},
)


def write_box(folder, *starts):
    """Four seconds from each start, which is a time and whether the camera is alive."""
    image = photograph(plain_dial(range(0, 11, 2), "bar"), 1)
    for number, (start_s, is_alive) in enumerate(starts):
        segment = Segment(folder / f"{number}.mcap", config_notes(CONFIG))
        segment.add_sample(Start(time_s=EPOCH_S + start_s, clock_s=0))
        for time_s in (EPOCH_S + start_s + n / 5 for n in range(20)):
            segment.add_sample(Tick(time_s=time_s, clock_s=0))
            if is_alive:
                own = frame(time_s, "panel", image)
                segment.add_frame(camera_topics(CONFIG)["panel"], own, as_jpeg(image, 90), None)
        segment.close()
    return folder


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    return write_box(tmp_path_factory.mktemp("box"), (0, True), (5, False), (10, True))


def replayed(box, kind, *options):
    done = helmsight("replay", box, "--json", *options)
    assert done.returncode == 0, done.stderr
    return [x | {"at_s": x["time_s"] - EPOCH_S} for x in records(done) if x["type"] == kind]


@pytest.mark.parametrize("options", [(), ("--topic", "panel")])
def test_each_start_raises_its_own_alarms_even_with_its_camera_dead(box, options):
    found = [(x["alarm"], round(x["at_s"])) for x in replayed(box, "alarm", *options)]
    assert found == [("low", 0), ("unreadable", 8), ("low", 10)]


@pytest.mark.parametrize("start_s", [1, 11])
def test_start_and_end_count_from_the_first_frame_of_all(box, start_s):
    found = replayed(box, "gauge", f"--start={start_s - 0.1}", f"--end={start_s + 0.5}")
    assert [x["at_s"] - start_s for x in found] == pytest.approx([0, 0.2, 0.4], abs=1e-3)


def test_a_start_with_the_clock_set_back_loses_no_frame(tmp_path):
    assert len(replayed(write_box(tmp_path, (1000, True), (0, True)), "gauge")) == 40
