import json

import cv2
import numpy as np
import pytest

from helmsight.core.records.attitude import SeaLine
from helmsight.evaluation.baselines import canny_hough, gradient_ransac
from helmsight.evaluation.datasets import GaugeLabel, SeaLabel, load_labels
from helmsight.evaluation.figures import Share
from helmsight.evaluation.sealine import score_lines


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


@pytest.mark.parametrize(
    ("keys", "water_only"),
    [
        ({}, False),
        ({"water_only": True}, True),
        ({"mask_note": "255 = not water"}, True),
        ({"mask_note": None}, False),
        ({"mask_note": "redrawn", "water_only": False}, False),
    ],
)
def test_a_mask_is_water_only_in_either_spelling(keys, water_only, tmp_path):
    line = {"image": "a.jpg", "kind": "shore", "points": [[0, 1]], **keys}
    (tmp_path / "labels.jsonl").write_text(json.dumps(line))
    (label,) = load_labels(tmp_path, SeaLabel)
    assert (label.water_only, label.points) == (water_only, [(0, 1)])


def test_a_ring_is_the_inner_one_in_either_spelling(tmp_path):
    inner = [{"inner_ring": True}, {"note": "dual scale, inner one", "box": [0, 0, 9, 9]}]
    outer = [{}, {"note": "dual scale, outer one"}, {"note": "inner one", "inner_ring": False}]
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "a.jpg", "dials": inner + outer}))
    (label,) = load_labels(tmp_path, GaugeLabel)
    assert [dial.inner_ring for dial in label.dials] == [True, True, False, False, False]
