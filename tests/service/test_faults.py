"""The service through camera, cable and engine faults."""

import sys
import time

import numpy as np
import pynmea2
import pytest

from helmsight.rendering.voyage import HFOV_DEG

from rig import HERE, RtspCamera, Running, until
from support import transducers

pytest.importorskip("gi")


def rtsp_config(camera):
    return f'[cameras.bow]\nsource = "{camera.url}"\nhfov_deg = {HFOV_DEG}\ntasks = ["sealine"]\n'


def resumes(cable, word):
    now_s = time.monotonic()
    return until(lambda: cable.times(word, now_s))


def after(cable, news, since_s):
    """When the news came."""
    return until(lambda: cable.times(news, since_s))[0]


def test_an_rtsp_server_that_freezes_dies_and_changes_size(
    sea_pictures, panel, bridge, cable, tmp_path
):
    with (
        RtspCamera(tmp_path / "camera", sea_pictures) as camera,
        Running(tmp_path, rtsp_config(camera) + panel + bridge) as service,
    ):
        until(lambda: len(cable.times(b"ROLL")) > 10 and len(cable.times(b"oil")) > 4)
        for fail, recover, lasting_s in (
            (camera.freeze, camera.thaw, 4),
            (camera.freeze, camera.thaw, 0),
            (camera.close, lambda: camera.start((640, 360)), 4),
            (camera.close, lambda: camera.start((960, 540)), 0),
        ):
            fail()
            failed_s = time.monotonic()
            lost_s = after(cable, b"camera bow: lost", failed_s)
            assert service.get("healthz")[0] == 503
            time.sleep(lasting_s)
            assert resumes(cable, b"oil")
            assert len(cable.times(b"ROLL", lost_s)) <= 2  # The frames that were in hand.
            recover()
            assert resumes(cable, b"ROLL")
            until(lambda: service.get("healthz")[0] == 200)
        pages = b"".join(service.get(page)[1] for page in ("state.json", "metrics", "healthz"))
        camera.freeze()
        service.stop()
    rolls = [transducers(line)["ROLL"][1] for _, line in cable.lines if b"ROLL" in line]
    assert np.abs(np.subtract(rolls, 6)).max() < 0.3
    assert "960x540" in service.log
    assert "s3cret" not in service.log + pages.decode()


def test_h265(sea_pictures, bridge, cable, tmp_path):
    with (
        RtspCamera(tmp_path / "camera", sea_pictures, "265") as camera,
        Running(tmp_path, rtsp_config(camera) + bridge),
    ):
        until(lambda: cable.times(b"ROLL"))
    line = next(line for _, line in cable.lines if b"ROLL" in line)
    assert transducers(line)["ROLL"][1] == pytest.approx(6, abs=0.3)


def torn(lines):
    def whole(line):
        try:
            return pynmea2.parse(line.decode(), check=True)
        except pynmea2.ParseError:
            return line == b"\r\n"

    return [line for _, line in lines if not whole(line)]


def test_a_serial_device_that_is_absent_appears_and_is_removed(bow, bridge, cable, tmp_path):
    cable.close()
    with Running(tmp_path, bow + bridge) as service:
        until(lambda: "does not exist" in service.log)
        plugged_s = 0
        for _ in range(2):
            plugged_s -= time.monotonic()
            cable.plug()
            assert resumes(cable, b"ROLL")
            time.sleep(1)
            cable.close()
            plugged_s += time.monotonic()
            time.sleep(1)
        service.stop()
    assert len(cable.times(b"ROLL")) <= 25 * plugged_s + 4
    assert not torn(cable.lines)


def test_a_stalled_reader_gets_no_backlog_beyond_its_own_buffer(bow, bridge, cable, tmp_path):
    with Running(tmp_path, bow + bridge) as service:
        until(lambda: cable.times(b"ROLL"))
        cable.clog()
        until(lambda: "Cannot write" in service.log)
        time.sleep(3)
        cable.stalled, resumed_s = False, time.monotonic()
        until(lambda: len(cable.times(b"ROLL", resumed_s)) > 60)
        service.stop()
    most = 4096 + (time.monotonic() - resumed_s + 0.5) * 25 * 42
    # The far end's own buffer holds 4096 bytes, which nothing on this end can take back.
    assert sum(len(line) for at_s, line in cable.lines if at_s > resumed_s) < most
    assert len(torn(cable.lines)) <= 1


@pytest.fixture
def faulty(bow, panel, bridge, cable, tmp_path):
    switch = tmp_path / "fault"
    switch.write_text("")
    command = [sys.executable, HERE / "faulty.py"]
    config = bow + panel + bridge
    with Running(tmp_path, config, command=command, environment={"FAULT": switch}) as service:
        until(lambda: cable.times(b"ROLL") and cable.times(b"oil"))
        yield service, switch


def test_a_task_that_raises_or_gives_nan_stops_no_other(faulty, cable):
    service, switch = faulty
    for fault, news in (("raise", b"sealine on bow: failed"), ("nan", b"attitude: invalid")):
        switch.write_text(fault)
        failed_s = after(cable, news, time.monotonic())
        until(lambda: len(cable.times(b"oil", failed_s)) > 3)  # noqa: B023
        assert not cable.times(b"ROLL", failed_s)
        switch.write_text("")
        assert resumes(cable, b"ROLL")
    service.stop()
    assert not any(b"nan" in line.lower() for _, line in cable.lines)


@pytest.mark.parametrize(("fault", "cause"), [("hang", "has hung"), ("gpu", "GPU failed")])
def test_a_hung_engine_or_a_gpu_fault_ends_the_process(faulty, cable, fault, cause):
    service, switch = faulty
    switch.write_text(fault)
    failed_s = time.monotonic()
    assert service.process.wait(60) == 1
    assert len(cable.times(b"ROLL", failed_s)) <= 3  # Those that were on their way.
    assert cause in service.log
    assert until(lambda: cable.times(b"restarting"))
