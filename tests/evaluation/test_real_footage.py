"""The shipped models on real footage. The floors lie just under docs/figures.md."""

import json

import numpy as np
import pytest

from support import DATA, helmsight, records, transducers

pytestmark = pytest.mark.real_data


def evaluate(task, folder, *options):
    return json.loads(helmsight("eval", task, DATA / folder, "--json", *options).stdout)


def test_sea_lines_on_the_dev_set():
    report = evaluate("sealine", "sea/dev")
    counts = {name: figure["count"] for name, figure in report["default"].items()}
    assert counts["within_2_px"] >= 169
    assert counts["within_5_px"] >= 201
    assert counts["answered_over_10_px"] <= 4
    assert counts["claimed_on_no_line"] <= 2
    assert report["default, on turned open-sea frames"]["roll_median_deg"] < 0.12


def test_gauges_on_the_dev_set():
    report = evaluate("gauge", "gauge/dev", "--empty", DATA / "bsds500/test/images")
    unaided, empty, clip, readings, masks = report.values()
    assert unaided["dials_found"]["count"] >= 103
    assert unaided["within_2_percent"]["count"] >= 58
    assert unaided["answered_over_5_percent"]["count"] <= 1
    assert unaided["units_wrong"]["count"] <= 2
    assert (empty["with_a_value"]["count"], clip["within_2_percent"]["count"]) == (0, 6)
    assert readings["within_2_percent"]["count"] >= 63
    assert readings["answered_over_5_percent"]["count"] <= 2
    assert masks["mean_iou"] > 0.77


def test_scenes_on_the_dev_set():
    assert evaluate("scene", "sea/dev")["scene"]["mean_iou"] > 0.90


def test_a_1080p_clip_follows_its_labelled_horizon():
    found = records(helmsight("replay", DATA / "sea/clips/smd_mvi0790.mp4", "--json"))
    labels = map(json.loads, (DATA / "sea/clips/smd_mvi0790.jsonl").read_text().splitlines())
    for record, label in zip(found, labels, strict=True):
        assert np.polyval(record["curve"][::-1], 959.5) == pytest.approx(
            np.mean(label["horizon"]), abs=6
        )


def test_a_storm_clip_reaches_the_port(terminal):
    helmsight("replay", DATA / "sea/clips/rough-sea.avi", "--hfov", 60, "--serial", terminal.path)
    rolls = [transducers(line)["ROLL"][1] for line in terminal.lines()]
    assert len(rolls) > 60
    assert np.abs(np.diff(rolls)).max() < 3


def test_a_hand_held_clip_of_a_full_circle_dial(tmp_path):
    (tmp_path / "c.toml").write_text(
        """
        cameras.hand = {source = "csi://0", tasks = ["gauge"]}
        gauges.load = {camera = "hand", box = [120, 15, 515, 390], min = 0, max = 50}
        """
    )
    clip = DATA / "gauge/clips/nesty_spring_balance.mov"
    found = records(helmsight("replay", clip, "--config", tmp_path / "c.toml", "--json"))
    found = [record for record in found if record["name"]]
    for frame, value in json.loads(clip.with_suffix(".json").read_text())["readings"].items():
        assert found[int(frame)]["value"] == pytest.approx(value, abs=1)
