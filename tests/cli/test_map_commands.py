import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from helmsight.evaluation.edges import step_card

from support import COMMAND, helmsight, records, write_segmented, write_voc


def saved(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_scene_writes_classes_and_a_bad_photo_stops_no_other(sea_photo, tmp_path):
    (tmp_path / "bad.jpg").write_text("no")
    done = helmsight("scene", tmp_path, "--out", tmp_path / "out", "--json", "--hfov=70")
    (record,) = records(done)
    mask = saved(tmp_path / "out" / "sea.png")
    assert (done.returncode, mask.shape, mask[20, 480], mask[520, 480]) == (1, (540, 960), 2, 1)
    assert record["water"] == pytest.approx((mask == 1).mean(), abs=0.01)


@pytest.mark.parametrize("command", ["edges", "scene"])
def test_one_stem_twice_and_overwriting_an_input_are_refused(command, sea_photo, tmp_path):
    twin = sea_photo.with_suffix(".png")
    cv2.imwrite(str(twin), saved(sea_photo))
    assert "would both be" in helmsight(command, tmp_path, "--out", tmp_path / "out").stderr
    assert helmsight(command, twin, "--out", tmp_path).returncode == 2
    assert (saved(twin).ndim, (tmp_path / "out").exists()) == (3, False)


def test_iskelm_learns_from_one_image_and_its_edge_map(tmp_path):
    card, ideal = step_card()
    cv2.imwrite(str(tmp_path / "card.png"), card)
    cv2.imwrite(str(tmp_path / "black.png"), np.uint8(255) * ~ideal)
    helmsight("train", "iskelm", "card.png", "black.png", "--out=own", cwd=tmp_path)
    helmsight("edges", "card.png", "--method=iskelm", "--models=own", "--out=out", cwd=tmp_path)
    strength = saved(tmp_path / "out" / "card.png")
    assert (strength[ideal].mean() > 220, np.median(strength) < 20) == (True, True)


def test_eval_scores_own_folders(voyage, tmp_path):
    write_segmented(tmp_path)
    write_voc(tmp_path, voyage.view(0, 0, -54))
    report = json.loads(helmsight("eval", "edges", tmp_path, "--json").stdout)
    assert len(report) == 7
    assert report["canny, on 1 images"]["ODS"] > 0.85
    assert (
        json.loads(helmsight("eval", "scene", tmp_path, "--json").stdout)["scene"]["sky_iou"] > 0.9
    )


PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
PEAK += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"


@pytest.mark.parametrize(
    "arguments", [*(f"edges --thin --method={x}" for x in ("net", "fractional", "iskelm")), "scene"]
)
def test_a_4k_image_takes_under_one_and_a_half_gigabytes(arguments, sea_photo, tmp_path):
    cv2.imwrite(str(sea_photo), cv2.resize(saved(sea_photo), (3840, 2160)))
    command = [
        sys.executable,
        "-c",
        PEAK,
        *COMMAND,
        *arguments.split(),
        sea_photo,
        "--out",
        tmp_path,
    ]
    kilobytes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[
        -1
    ]
    assert (saved(tmp_path / "sea.png").shape, int(kilobytes) < 1.5e6) == ((2160, 3840), True)
