import shutil
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from helmsight.config.vessel import Config
from helmsight.core.clock import SYSTEM_CLOCK
from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.attitude import SeaLine
from helmsight.rendering.voyage import HFOV_DEG
from helmsight.service import recorder
from helmsight.service.health import HealthBoard
from helmsight.service.supervisor import Supervisor
from helmsight.sources.recordings import open_recording

from rig import PATIENCE_S, Running, recorded_results, until
from support import ROOT, helmsight, records

pytest.importorskip("gi")

RECORDING = '\n[recording]\nfolder = "box"\nsegment_s = 2\n'


def test_a_killed_service_loses_little_and_replays_alone(bow, panel, bridge, cable, tmp_path):
    shutil.copy(ROOT / "calibration" / "camera-pinhole.yaml", tmp_path / "lens.yaml")
    secret = '[cameras.aft]\nsource = "gst: rtspsrc user-pw=s3cret nosuch=1"\ntasks = ["sealine"]\n'
    bow = bow.replace('"sealine"', '"sealine", "edges", "scene"')
    mounted = f'{bow}mount = {{ roll_deg = 1 }}\n{secret}calibration = "lens.yaml"\n'
    with Running(tmp_path, mounted + panel + bridge + RECORDING) as service:
        until(lambda: len(cable.times(b"oil")) > 17)
        service.process.kill()
        killed_s = time.time()  # noqa: TID251
    (tmp_path / "lens.yaml").unlink()
    segments = sorted((tmp_path / "box").iterdir())
    assert not any(b"s3cret" in segment.read_bytes() for segment in segments)
    then = recorded_results(tmp_path / "box")
    assert killed_s - max(record["time_s"] for record in then) < PATIENCE_S

    with segments[0].open("rb") as file:
        assert make_reader(file, validate_crcs=True).get_header().profile == "ros2"
    with AnyReader(segments[:1]) as bag:
        kinds = {
            type(bag.deserialize(x, c.msgtype)).__name__.split("__")[-1]
            for c, _, x in bag.messages()
        }
        assert {"/bow/edges/compressed", "/bow/scene/compressed"} < set(bag.topics)
    assert kinds == {"CompressedImage", "CameraInfo", "String"}

    def key(record):
        return record["type"], record["source"], record.get("name"), round(record["time_s"], 4)

    before = {key(record): record for record in then if record["type"] in ("sealine", "gauge")}
    again = [
        x for x in records(helmsight("replay", tmp_path / "box", "--json")) if key(x) in before
    ]
    lines, oils = [x for x in again if x["type"] == "sealine"], [x for x in again if x.get("name")]
    assert min(len(lines), 2 * len(oils)) > 20
    for field, group, tolerance in (
        ("roll_deg", lines, 0.05),
        ("pitch_deg", lines, 0.05),
        ("value", oils, 0.1),
    ):
        assert [x[field] for x in group] == pytest.approx(
            [before[key(x)][field] for x in group], abs=tolerance
        )


class Rig:
    """A recorder that is fed noisy frames by hand."""

    def __init__(self, folder, time_s=1):
        tables = {
            "cameras": {"bow": {"source": "csi://0", "tasks": ["sealine"], "hfov_deg": HFOV_DEG}}
        }
        config = Config(**tables, recording={"folder": folder, "quota_mb": 10, "frame_hz": 1000})
        self.health = HealthBoard(lambda *_: None, SYSTEM_CLOCK)
        self.recorder = recorder.Recorder(config, config.recording, self.health, SYSTEM_CLOCK)
        noise = np.random.default_rng(0).integers(0, 255, (500, 500, 3), "u1")
        self._frame = Frame("bow", BgrPicture(noise), time_s, 1)
        self.recorder.thread.start()

    def feed(self):
        self._frame = replace(self._frame, clock_s=self._frame.clock_s + 1)
        self.recorder.on_frame(None, self._frame, [SeaLine()])
        self.recorder.on_results([SeaLine()], SYSTEM_CLOCK.moment())
        return self.recorder.counts

    def close(self):
        self.recorder.stop()
        self.recorder.thread.join()


def test_the_quota_deletes_only_its_own_oldest_segments(tmp_path):
    others = [tmp_path / "notes.mcap", tmp_path / "helmsight-00000001-20200101T000000Z.mcap"]
    for path in others:
        path.write_bytes(b"someone else's")
    rig = Rig(tmp_path)
    until(lambda: rig.feed()["frames"] > 80)
    rig.close()
    own = sorted(set(tmp_path.iterdir()) - set(others))
    numbers = [int(path.name.split("-")[1]) for path in own]
    assert all(path.exists() for path in others)
    assert 6e6 < sum(path.stat().st_size for path in own) <= 10e6
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert numbers[0] > 3


def test_a_stuck_disk_costs_only_frames_of_the_recording(tmp_path, monkeypatch):
    stuck, freed = threading.Event(), threading.Event()
    monkeypatch.setattr("os.fdatasync", lambda _: stuck.set() or freed.wait(20))
    rig = Rig(tmp_path)
    assert stuck.wait(10)
    assert [rig.feed() for _ in range(50)][-1]["dropped"] == 44
    freed.set()
    until(lambda: rig.recorder.counts["frames"] == 6)
    rig.close()


def test_a_full_disk_is_reported_and_recording_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_SPARE_BYTES", 10**18)
    monkeypatch.setattr(recorder, "_RETRY_S", 0.1)
    rig = Rig(tmp_path)
    assert "No space" in until(rig.health.active)[0].message
    monkeypatch.undo()
    until(lambda: rig.feed()["frames"] and not rig.health.active())
    rig.close()


def test_a_clock_past_2038_is_recorded_and_replayed(tmp_path):
    rig = Rig(tmp_path, time_s=2**31 + 1000.5)
    until(lambda: rig.feed()["frames"] > 2)
    rig.close()
    assert not rig.health.active()
    assert {x.time_s for x in open_recording(tmp_path).whole_frames()} == {2**31 + 1000.5}


def test_any_failure_is_reported_and_recording_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "as_jpeg", lambda *_: 1 / 0)
    monkeypatch.setattr(recorder, "_RETRY_S", 0.1)
    rig = Rig(tmp_path)
    assert "ZeroDivisionError" in until(lambda: rig.feed() and rig.health.active())[0].message
    monkeypatch.undo()
    until(lambda: rig.feed()["frames"] and not rig.health.active())
    rig.close()


def test_a_recorder_that_has_died_is_reported(tmp_path):
    rig = Rig(tmp_path)
    rig.close()
    Supervisor(rig.health, [], {}, rig.recorder).check([], 0)
    assert [(x.subject, x.status) for x in rig.health.active()] == [("recording", "failed")]
