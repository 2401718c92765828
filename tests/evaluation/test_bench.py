import json
import time

import pytest

from helmsight.engines.loader import EngineOptions
from helmsight.evaluation.bench import cameras, commands, stages
from helmsight.evaluation.bench.timing import Bench, TimedEngines, blank_run

from support import helmsight


@pytest.fixture
def bench(tmp_path):
    return Bench(EngineOptions("onnx"), None, 0.5, tmp_path)


def test_the_benchmark_reports_each_row():
    report = json.loads(helmsight("bench", "--json", "--seconds", 1, "--backend=onnx").stdout)
    sea, dial, first, later, maps, gpu, _, video, bag, memory, latency, idle = report.values()
    assert sea["times_as_fast_as_hough"] == pytest.approx(sea["hough_ms"] / sea["default_ms"])
    assert sea["answered"]["count"] == sea["answered"]["total"]
    for row in (dial, first, later):
        assert row["answered"]["count"] >= 0.85 * row["answered"]["total"]
    assert min(*maps.values(), *video.values(), *bag.values(), latency["p99_ms"]) > 0
    assert gpu == {"total_ms": None}
    assert idle["percent_of_a_core"] >= 0
    assert 0 < memory["peak_resident_mb"] < 400


def test_time_before_the_first_network_counts_as_resizing():
    with TimedEngines(EngineOptions("onnx")) as engines:
        run = blank_run(engines.open("needle"))
        ms = engines.stages_ms([lambda: (time.sleep(0.02), run(), time.sleep(0.01))], 1, each=2)
    assert (ms["resize_ms"] >= 10, ms["post_ms"] >= 5, ms["network_ms"] > 0) == (True,) * 3
    assert sum(ms.values()) == pytest.approx(2 * ms["total_ms"])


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
