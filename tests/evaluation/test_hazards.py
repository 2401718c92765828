"""`eval gauge --hazards`, on rendered dials."""

import json

import cv2
import numpy as np
import pytest

from helmsight import GaugeReader
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.evaluation.datasets import GaugeLabel, load_labels
from helmsight.evaluation.hazard_videos import Watched
from helmsight.evaluation.hazards import CLEAR, HAZARDS, SWAPPED, spoilable, spoiled_photos
from helmsight.rendering.dial.plain import plain_dial

from support import helmsight, wall

BOX = (30, 20, 270, 260)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two dials, and a label on a bare wall."""
    folder, lines = tmp_path_factory.mktemp("dials"), []
    for name, high, value, is_there in (
        ("a", 10, 5, True),
        ("b", 50, 35, True),
        ("c", 25, 5, False),
    ):
        dial = plain_dial(range(0, high + 1, high // 5), "bar")
        cv2.imwrite(str(folder / f"{name}.png"), wall((300, 280), [(dial, value, BOX)] * is_there))
        label = {"box": BOX, "min": 0, "max": high, "value": value, "unit": "bar"}
        lines.append(json.dumps({"image": f"{name}.png", "dials": [label]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def dials(folder):
    with GaugeReader(backend="onnx") as reader:
        return spoilable(reader, load_labels(folder, GaugeLabel))[0]


def test_with_no_keypoints_the_needle_is_placed_by_the_clear_reading(dials):
    _, target = dials[0]
    assert target.pivot == pytest.approx((150, 140), abs=3)
    assert target.tip[0] == pytest.approx(150, abs=3)
    assert target.tip[1] < 70


def test_each_hazard_changes_the_photo_and_does_so_alike_each_time(dials):
    first, again = list(spoiled_photos(dials[:1])), list(spoiled_photos(dials[:1]))
    assert [photo.hazard for photo in first] == list(HAZARDS)
    for one, other in zip(first, again, strict=True):
        assert np.array_equal(one.image, other.image)
        assert np.array_equal(one.image, one.steps[0]) == (one.hazard == CLEAR)


@pytest.mark.parametrize(
    ("hazard", "status", "value", "outcome"),
    [
        ("glare", Status.OK, 5.4, "right"),
        ("glare", Status.OK, 5.6, "wrong"),
        ("glare", Status.GLARE, None, "no_answer"),
        ("glare", Status.OVER_RANGE, None, "wrong"),
        (SWAPPED, Status.OK, 5.0, "wrong"),
    ],
)
def test_what_counts_as_wrong(dials, hazard, status, value, outcome):
    (photo,) = spoiled_photos(dials[:1], [hazard])
    assert photo.outcome(GaugeReading(status=status, value=value)) == outcome


@pytest.mark.parametrize(("wrong", "lasts"), [(1, False), (5, False), (6, True)])
def test_one_wrong_frame_makes_a_video_wrong_and_six_last_over_a_second(wrong, lasts):
    seen = Watched([], ["right"] * 20 + ["wrong"] * wrong, alarm_cleared=False)
    assert (seen.outcome, seen.is_lastingly_wrong) == ("wrong", lasts)


def test_the_command_counts_each_dial_once_for_each_hazard(folder):
    report = json.loads(helmsight("eval", "gauge", folder, "--hazards", "--json").stdout)
    dials, unaided, given, videos, units = report.values()
    assert dials == {"could_not_be_spoiled": {"count": 1, "total": 3}}
    assert SWAPPED not in unaided
    for rows in (unaided, given, videos):
        assert rows.pop(CLEAR)["right"] == 2
        totals = [row["right"] + row["no_answer"] + row["wrong"] for row in rows.values()]
        assert totals == [2] * (len(rows) - 1) + [2 * (len(rows) - 1)]
    assert [row["total"] for row in units.values()] == [2] * 4
