"""The keeper of the engines, polled by hand on a fake clock."""

import shutil

import numpy as np
import pytest

from helmsight.engines.loader import EngineOptions
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.engines.store import Store
from helmsight.service.engine_keeper import EngineKeeper
from helmsight.service.health import HealthBoard
from helmsight.service.trial import TRIAL_S
from helmsight.tasks.sealine import SeaLineTask
from helmsight.tasks.table import task_setup
from helmsight.workflows.engines.install import restore, rollback

from fakes import frame
from support import FakeClock


class Aboard:
    def __init__(self, folder, image):
        self.clock, self.store, self._image = FakeClock(), Store(folder), image
        self.health = HealthBoard(lambda *_: None, self.clock)
        self.options = EngineOptions("onnx", store=folder)
        self.start()

    def start(self):
        setups = [task_setup("sealine", "bow")]
        self.keeper = EngineKeeper(self.options, setups, self.health, self.clock)
        self.keeper.poll()

    def status(self):
        self.clock.sleep(0.1)
        (line,) = self.keeper.jobs[0].process(frame(self.clock.now_s(), image=self._image))
        return line.status

    def labels(self):
        self.keeper.poll()
        return [entry.label for entry in self.store.state().chain]


@pytest.fixture
def aboard(installed, voyage, tmp_path):
    return Aboard(shutil.copytree(installed, tmp_path / "store"), voyage.view(6, -3))


def give_nan(monkeypatch):
    sound = OnnxEngine.run
    monkeypatch.setattr(
        OnnxEngine, "run", lambda *own, **x: {k: v * np.nan for k, v in sound(*own, **x).items()}
    )


def test_a_bug_that_is_no_networks_does_not_count_against_the_set(aboard, monkeypatch):
    assert aboard.status() == "ok"
    monkeypatch.setattr(SeaLineTask, "measure", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        aboard.status()
    assert (aboard.labels(), aboard.health.active()) == (["first"], [])


def test_a_set_that_fails_its_trial_is_withdrawn_kept_and_can_be_restored(aboard, monkeypatch):
    give_nan(monkeypatch)
    assert aboard.status() == "invalid"
    monkeypatch.undo()
    assert aboard.status() == "invalid"  # It gets no second chance before the change.
    assert (aboard.labels(), aboard.status()) == ([], "ok")
    assert "gives NaN" in aboard.health.troubles()[0]
    restore(None, aboard.options)
    assert (aboard.labels(), aboard.status(), aboard.health.active()) == (["first"], "ok", [])


def test_after_its_trial_one_bad_frame_is_only_that(aboard, monkeypatch):
    aboard.status()
    aboard.clock.sleep(TRIAL_S + 1)
    aboard.labels()
    give_nan(monkeypatch)
    assert aboard.status() == "invalid"
    monkeypatch.undo()
    assert (aboard.labels(), aboard.status()) == (["first"], "ok")


def test_two_crashes_in_a_trial_withdraw_the_set_and_clean_stops_do_not(aboard):
    for _ in range(3):
        aboard.keeper.mark_clean_stop()
        aboard.start()
    aboard.start()
    assert aboard.labels() == ["first"]
    aboard.start()
    assert (aboard.labels(), aboard.status()) == ([], "ok")


def test_a_change_of_engines_costs_no_frame_and_nothing_that_was_learnt(aboard):
    (job,) = aboard.keeper.jobs
    before, statuses = job.engines["sealine"].engine, [aboard.status()]
    rollback(aboard.store)
    statuses += [aboard.status(), aboard.labels(), aboard.status()]
    assert statuses == ["ok", "ok", [], "ok"]
    assert aboard.keeper.jobs == [job]
    assert job.engines["sealine"].engine is not before
