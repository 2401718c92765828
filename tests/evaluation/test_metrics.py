import json

import cv2
import numpy as np
import pytest

from helmsight.core.results import SeaLine
from helmsight.evaluation.baselines import canny_hough, gradient_ransac
from helmsight.evaluation.datasets import SeaLabel
from helmsight.evaluation.figures import Share
from helmsight.evaluation.sealine import score_lines

from support import helmsight


@pytest.mark.parametrize("baseline", [canny_hough, gradient_ransac])
def test_the_baselines_find_a_clear_line(baseline, voyage, finder):
    image = voyage.view(6, -3, -45)
    found, truth = (np.polyval(f(image).curve[::-1], [0, 959]) for f in (baseline, finder.find))
    assert found == pytest.approx(truth, abs=3)


def test_no_answer_is_a_miss_but_not_a_wrong_answer(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((448, 64), np.uint8))
    label = SeaLabel(image=tmp_path / "a.png", kind="shore", points=[(0, 100), (63, 100)])
    answers = iter(
        [SeaLine(curve=(y, 0, 0), kind="horizon") for y in (104, 109, 121)] + [SeaLine()]
    )
    figures = score_lines(lambda _: next(answers), [label] * 4)
    names = ["within_2_px", "within_5_px", "answered_over_10_px", "shore_called_horizon"]
    assert [figures[name] for name in names] == [Share(count, 4) for count in (1, 2, 1, 3)]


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
