"""The files in which the service remembers its gauges, with a clock that is moved by hand."""

import json
import logging

import cv2
import numpy as np
import pytest

from helmsight.config.vessel import load_config
from helmsight.core.errors import ConfigError, OutputError
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.rendering.dial.plain import plain_dial
from helmsight.service.health import HealthBoard
from helmsight.service.memory_files import memory_folder
from helmsight.service.memory_keeper import MemoryKeeper
from helmsight.tasks.job import Job
from helmsight.workflows.accept import accept_gauge

from fakes import frame
from support import BOX, FakeClock, wall

LABELS = ("PORT", 420, 100), ("MAIN 2", 400, 300)
OIL = wall((640, 400), [(plain_dial(range(0, 11, 2), "bar"), 3, BOX)], LABELS)
OTHER = wall((640, 400), [(plain_dial(range(0, 11, 2), "bar", dark=True), 7, BOX)], LABELS)


@pytest.fixture(scope="module")
def engines():
    with EngineSet(EngineOptions("onnx")) as opened:
        yield opened


@pytest.fixture
def config(tmp_path):
    (tmp_path / "boat.toml").write_text(f"""
        cameras.panel = {{ source = "csi://0", tasks = ["gauge"], find_dials = false }}
        gauges.oil = {{ camera = "panel", box = {list(BOX)} }}
        memory.folder = "memory"
    """)
    return tmp_path / "boat.toml"


class Boat:
    """One start of the service, with its threads' work done in turn."""

    def __init__(self, path, engines):
        config, self.clock = load_config(path), FakeClock()
        self.job = Job(config.setups()[0], engines.open)
        self.health = HealthBoard(lambda *_: None, self.clock)
        self.folder = memory_folder(config, path)
        self.keeper = MemoryKeeper(config, self.folder, self.job.on_sample, self.health, self.clock)
        self.keeper.recall([self.job])

    def sees(self, picture):
        """For two seconds. Gives the last value, or else its status."""
        for _ in range(10):
            self.clock.sleep(0.2)
            (last,) = self.job.process(frame(self.clock.now_s(), "panel", picture))
            self.keeper.poll()
        return last.status if last.value is None else round(last.value)

    @property
    def file(self):
        (file,) = self.folder.iterdir()
        return file

    def written(self):
        return self.file.stat().st_ino, self.file.stat().st_mtime_ns


def test_a_still_panel_is_written_once_however_often_the_service_starts(config, engines):
    boat = Boat(config, engines)
    assert boat.sees(OIL) == 3
    first = boat.written()
    boat.clock.sleep(86400)
    assert boat.sees(OIL) == Boat(config, engines).sees(OIL) == 3
    assert boat.written() == first


def test_a_move_is_written_after_a_minute_or_at_the_stop(config, engines):
    boat = Boat(config, engines)
    boat.sees(OIL)

    def left_px():
        return json.loads(boat.file.read_text())["memory"]["box"][0]

    assert (boat.sees(np.roll(OIL, 50, 1)), left_px()) == (3, pytest.approx(40, abs=2))
    boat.clock.sleep(60)
    assert (boat.sees(np.roll(OIL, 50, 1)), left_px()) == (3, pytest.approx(90, abs=2))
    boat.sees(OIL)
    boat.keeper.poll(is_stopping=True)
    assert left_px() == pytest.approx(40, abs=2)


def test_a_new_label_is_written_within_the_hour(config, engines):
    boat = Boat(config, engines)
    boat.sees(OIL)
    first = boat.written()
    labelled = cv2.putText(OIL.copy(), "OIL", (420, 210), cv2.FONT_HERSHEY_SIMPLEX, 2, 0, 6)
    assert (boat.sees(labelled), boat.written()) == (3, first)
    boat.clock.sleep(3600)
    boat.sees(labelled)
    assert boat.written() != first


@pytest.mark.parametrize("is_running", [True, False])
def test_a_replaced_gauge_is_accepted_once(config, engines, is_running):
    Boat(config, engines).sees(OIL)
    boat = Boat(config, engines)
    first = boat.written()
    assert (boat.sees(OTHER), boat.written()) == ("dial_mismatch", first)
    accept_gauge(config, "oil", afresh=False)
    boat = boat if is_running else Boat(config, engines)
    assert boat.sees(OTHER) == Boat(config, engines).sees(OTHER) == 7
    assert Boat(config, engines).sees(OIL) == "dial_mismatch"


def test_accepting_needs_a_gauge_that_is_remembered(config):
    with pytest.raises(ConfigError, match="Did you mean 'oil'"):
        accept_gauge(config, "oli", afresh=False)
    with pytest.raises(OutputError, match="no memory of oil"):
        accept_gauge(config, "oil", afresh=False)
    assert not (config.parent / "memory").exists()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("csi://0", "/dev/video3", "dial_mismatch"),
        ("[40,", "[41,", 7),
        ("find_dials = false", "mirror = true, find_dials = false", 7),
    ],
)
def test_which_settings_drop_a_memory(config, engines, old, new, expected):
    Boat(config, engines).sees(OIL)
    config.write_text(config.read_text().replace(old, new))
    assert Boat(config, engines).sees(OTHER) == expected


def test_each_config_file_has_its_own_folder(config, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    config.write_text(config.read_text().replace('memory.folder = "memory"', ""))
    paths = config, config.relative_to(tmp_path), tmp_path / "bench" / config.name
    own, relative, other = (memory_folder(load_config(config), path) for path in paths)
    assert own == relative != other
    assert own.parent == tmp_path / "data" / "helmsight" / "memory"


def warnings(caplog):
    return [x.message for x in caplog.records if x.levelno >= logging.WARNING]


@pytest.mark.parametrize(
    ("text", "words", "is_replaced"),
    [(b"\0\xff" * 99, "is damaged", True), (b'{"format": 2}', "Upgrade Helmsight", False)],
)
def test_a_file_that_cannot_be_used_is_told_once(config, engines, caplog, text, words, is_replaced):
    boat = Boat(config, engines)
    boat.sees(OIL)
    boat.file.write_bytes(text)
    boat = Boat(config, engines)
    assert boat.sees(OIL) == 3
    (message,) = warnings(caplog)
    assert words in message
    assert (boat.file.read_bytes() != text) == (not boat.health.troubles()) == is_replaced


def test_a_folder_that_cannot_be_written_is_told_once_and_tried_again(config, engines, caplog):
    (config.parent / "memory").touch()
    boat = Boat(config, engines)
    for _ in range(2):
        assert boat.sees(OIL) == 3
        boat.clock.sleep(61)
    (message,) = warnings(caplog)
    assert ("Cannot write to" in message, boat.health.has_fault()) == (True, False)
    (config.parent / "memory").unlink()
    boat.sees(OIL)
    assert (boat.file.exists(), boat.health.troubles()) == (True, [])
