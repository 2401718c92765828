"""Changing the engines under a running service."""

import shutil
import sys
import time

import numpy as np
import pytest

from helmsight.engines.store import Store

from rig import HERE, PATIENCE_S, Running, until
from support import helmsight

pytest.importorskip("gi")


@pytest.fixture
def store(installed, tmp_path):
    return shutil.copytree(installed, tmp_path / "store")


def labels(store):
    return [entry.label for entry in Store(store).state().chain]


def test_new_engines_and_a_rollback_need_no_restart(
    bundles, store, bow, panel, bridge, cable, tmp_path
):
    with Running(tmp_path, bow + panel + bridge, "--store", store) as service:
        until(lambda: cable.times(b"ROLL") and cable.times(b"oil"))
        helmsight("engines", "install", bundles[1], "--store", store, "--allow-slower")
        until(lambda: "(second)" in service.log)
        helmsight("engines", "rollback", "--store", store)
        until(lambda: service.log.count("(first)") == 2)
        time.sleep(0.5)
        service.stop()
    assert max(np.diff(cable.times(word)).max() for word in (b"ROLL", b"oil")) < PATIENCE_S


def test_engines_that_fail_at_sea_are_withdrawn(bundles, store, bow, bridge, cable, tmp_path):
    (Store(store).current().folder / "trial").write_text("proven")
    helmsight("engines", "install", bundles[1], "--store", store, "--allow-slower")
    switch, config = tmp_path / "fault", f'{bow}{bridge}[engines]\nstore = "store"'
    switch.write_text("")
    command = [sys.executable, HERE / "faulty.py"]
    with Running(tmp_path, config, command=command, environment={"FAULT": switch}) as service:
        until(lambda: cable.times(b"ROLL"))
        switch.write_text("nan")
        until(lambda: cable.times(b"rolled back"))
        switch.write_text("")
        mended_s = time.monotonic()
        until(lambda: cable.times(b"ROLL", mended_s) and "(first)" in service.log)
    assert labels(store) == ["first"]
    assert "gives NaN" in helmsight("engines", "list", "--store", store).stdout


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [("sealine.onnx", "rot", "altered"), ("trial", "2", "ended 2 times")],
)
def test_a_set_that_cannot_start_gives_way(file, text, reason, store, bow, bridge, cable, tmp_path):
    (Store(store).current().folder / file).write_text(text)
    with Running(tmp_path, bow + bridge, "--store", store) as service:
        until(lambda: cable.times(b"ROLL"))
    assert (reason in service.log, labels(store)) == (True, [])
