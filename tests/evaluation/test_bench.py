import json

import pytest

from helmsight.bench import cameras, commands, stages
from helmsight.bench.timing import Bench, StageTimer, blank_run
from helmsight.core.engine import Intercepted
from helmsight.engines.loader import EngineOptions, EngineSet

from support import FakeClock, helmsight


@pytest.fixture
def bench(tmp_path):
    return Bench(EngineOptions("onnx"), None, 0.5, tmp_path)


def test_the_benchmark_reports_each_row():
    report = json.loads(helmsight("bench", "--json", "--seconds", 1, "--backend=onnx").stdout)
    sea, dial, first, later, maps, gpu, _, video, bag, memory, latency, idle = report.values()
    assert min(sea["hough_ms"], sea["default_ms"], sea["times_as_fast_as_hough"]) > 0
    assert sea["answered"]["count"] == sea["answered"]["total"]
    for row in (dial, first, later):
        assert row["answered"]["count"] >= 0.85 * row["answered"]["total"]
    assert min(*maps.values(), *video.values(), *bag.values(), latency["p99_ms"]) > 0
    assert gpu == {"total_ms": None}
    assert idle["percent_of_a_core"] >= 0
    assert 0 < memory["peak_resident_mb"] < 400


def test_a_calls_time_is_split_at_its_networks(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr("helmsight.bench.timing.perf_counter", clock.now_s)
    with EngineSet(EngineOptions("onnx")) as engines:
        slow = Intercepted(engines.open("needle"), lambda *_: clock.sleep(0.003))
        timer = StageTimer(lambda _: slow)
        run = blank_run(timer.open("needle"))
        ms = timer.stages_ms([lambda: (clock.sleep(0.02), run(), clock.sleep(0.01), run())], each=2)
    assert ms == pytest.approx({"resize_ms": 10, "network_ms": 3, "post_ms": 5, "total_ms": 18})


def test_the_stages_are_timed_on_work_that_gives_answers(bench, monkeypatch):
    monkeypatch.setattr(stages, "SIZES", {"480p": (854, 480)})
    monkeypatch.setattr(stages, "_DIAL_COUNTS", (1,))
    report = stages.report(bench)
    assert len(report) == 7
    assert all(row["network_ms"] < row["total_ms"] for row in report.values())
    assert float(report["each of 1 known dials, shaking"]["answered"]) > 0.95


def test_every_command_runs_to_its_end(bench, monkeypatch):
    monkeypatch.setattr(commands, "SIZES", {"1080p": (854, 480)})
    monkeypatch.setattr(commands, "_ROUNDS", 1)
    report = commands.report(bench)
    assert {name.split()[1].rstrip(",") for name in report} == {
        *("--help", "sealine", "gauge", "scene", "edges", "replay", "calibrate", "engines")
    }
    assert all(row["seconds"] > 0 and row["peak_mb"] > 5 for row in report.values())


def test_several_cameras_give_attitude(bench, monkeypatch):
    monkeypatch.setattr(cameras, "_LOADS", [("480p", 3)])
    (row,) = cameras.report(Bench(bench.engines, None, 4, bench.folder)).values()
    assert row["attitude_sentences_per_s"] > 0
