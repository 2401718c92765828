"""A camera's watch, on a scripted camera and a clock that it moves."""

from dataclasses import replace

import numpy as np
import pytest

from helmsight.config.camera import CameraSettings
from helmsight.outputs.output import Output
from helmsight.service import camera_watch
from helmsight.service.health import HealthBoard
from helmsight.service.supervisor import Supervisor
from helmsight.tasks.pipeline import Pipeline

from fakes import frame
from support import FakeClock

STEP_S = 0.04


class Watched(Output):
    """The script has an entry for each step: a picture's seed and its age, or None for none."""

    is_fallback = False

    def __init__(self, script, monkeypatch, task="sealine"):
        self.clock, self._script = FakeClock(), iter(script)
        self.submitted, self.news, self.withdrawn_s, self.opened_s = [], [], [], []
        settings = CameraSettings(source="csi://0", tasks=[task])
        health, pipeline = (
            HealthBoard(self.publish, self.clock),
            Pipeline(settings.setups("bow", {})),
        )
        self.watch = camera_watch.CameraWatch(
            "bow", settings, pipeline, self.submitted.append, health, self.clock
        )
        self._supervisor = Supervisor(health, [self.watch], {"port": self})
        monkeypatch.setattr(camera_watch, "open_camera", self._open)
        self.watch.thread.start()
        self.watch.thread.join(30)

    @property
    def elapsed_s(self):
        return round(self.clock.now_s() - 100, 2)

    def _open(self, *_):
        self.opened_s.append(self.elapsed_s)
        return self, self.read(0)

    def read(self, _):
        self._supervisor.check([], self.clock.now_s())
        self.clock.sleep(STEP_S)
        entry, now_s = next(self._script, "end"), self.clock.now_s()
        if entry == "end":
            self.watch.stop()
        if entry in (None, "end"):
            return None
        image = np.random.default_rng(entry[0]).integers(0, 255, (54, 96, 3), np.uint8)
        return replace(frame(now_s - entry[1], image=image), arrived_s=now_s, repeated=None)

    def close(self):
        pass

    def publish(self, records, moment):
        self.news += [(self.elapsed_s, x.status, x.fault) for x in records]

    def withdraw(self, camera):
        self.withdrawn_s.append(self.elapsed_s)


def live(seconds, age_s=0):
    return [(seed, age_s) for seed in range(round(seconds / STEP_S))]


def test_silence_is_stale_in_under_half_a_second_and_rebuilt_in_one_and_a_half(monkeypatch):
    found = Watched([*live(1), *[None] * 45, *live(1)], monkeypatch)
    assert found.withdrawn_s == pytest.approx([1.4], abs=0.05)
    assert found.opened_s == pytest.approx([0, 2.5], abs=0.05)
    assert [status for _, status, _ in found.news] == ["lost", "ok"]
    assert found.news[1][0] == pytest.approx(2.84)


def test_a_slow_camera_is_not_taken_for_a_lost_one(monkeypatch):
    script = [entry for seed in range(8) for entry in [(seed, 0), *[None] * 24]]
    found = Watched(script, monkeypatch)
    assert found.opened_s == [0]
    assert all(at_s < 1 for at_s in found.withdrawn_s)


def test_frames_that_come_late_are_counted_and_not_used(monkeypatch):
    found = Watched([*live(1), *live(0.2, age_s=0.6), *live(1)], monkeypatch)
    assert (found.watch.late, len(found.submitted), found.news) == (5, 50, [])


@pytest.mark.parametrize(
    ("task", "status", "fault"), [("sealine", "frozen", True), ("gauge", "unchanging", False)]
)
def test_a_repeating_picture_is_a_fault_only_for_attitude(task, status, fault, monkeypatch):
    found = Watched([*live(1), *[(99, 0)] * 25], monkeypatch, task)
    assert [x[1:] for x in found.news] == [(status, fault)]
    assert [x.repeated for x in found.submitted] == [False] * 26 + [True] * 24
