import shutil
import subprocess
import sys

import cv2
import pytest

from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.voyage import HFOV_DEG

from support import BOX, ROOT, helmsight, photograph, records


def test_sealine_prints_the_documented_record(sea_photo):
    done = helmsight("sealine", sea_photo, "--hfov", HFOV_DEG, "--json")
    (record,) = records(done)
    assert done.returncode == 0
    assert (
        record.items()
        >= {
            "type": "sealine",
            "source": str(sea_photo),
            "time_s": None,
            "status": "ok",
            "kind": "horizon",
        }.items()
    )
    assert (record["roll_deg"], record["pitch_deg"]) == pytest.approx((6, -3), abs=0.1)
    assert "because" in done.stderr


def test_gauge_prints_the_documented_record_and_draws(tmp_path):
    cv2.imwrite(str(tmp_path / "oil.png"), photograph(plain_dial(range(-1, 6), "bar"), 3.5))
    box = ",".join(map(str, BOX))
    done = helmsight(
        "gauge",
        tmp_path,
        "--min",
        -1,
        "--max",
        5,
        "--unit",
        "bar",
        "--box",
        box,
        "--json",
        "--draw",
        tmp_path,
    )
    (record,) = records(done)
    assert (
        record.items()
        >= {"type": "gauge", "box": list(BOX), "min": -1, "max": 5, "unit": "bar"}.items()
    )
    assert record["value"] == pytest.approx(3.5, abs=0.06)
    assert cv2.imread(str(tmp_path / "oil.gauge.jpg")).shape == (400, 400, 3)


@pytest.mark.parametrize("command", ["sealine", "gauge"])
def test_each_bad_file_gets_one_line_and_the_rest_are_done(command, sea_photo, tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("not a picture")
    (tmp_path / "cut.jpg").write_bytes(sea_photo.read_bytes()[:9000])
    (tmp_path / "bare").mkdir()
    causes = {
        "bare": "no images",
        "gone.jpg": "No such file",
        "empty.jpg": "is empty",
        "text.jpg": "not an image",
        "cut.jpg": "cut off",
    }
    done = helmsight(command, *causes, sea_photo, "--json", "--backend=onnx", cwd=tmp_path)
    assert (done.returncode, len(records(done))) == (1, 1)
    for (name, cause), line in zip(causes.items(), done.stderr.splitlines(), strict=True):
        assert name in line
        assert cause in line


def test_a_calibration_for_another_aspect_ratio_spoils_only_that_photo(sea_photo, tmp_path):
    cv2.imwrite(str(tmp_path / "narrow.jpg"), cv2.imread(str(sea_photo))[:, :720])
    done = helmsight(
        "sealine", tmp_path, "--camera", ROOT / "calibration/camera-pinhole.yaml", "--json"
    )
    assert (done.returncode, len(records(done))) == (1, 1)
    assert "narrow.jpg: The picture is 720x540" in done.stderr


def test_drawing_never_overwrites_an_input(sea_photo, tmp_path):
    victim = shutil.copy(sea_photo, tmp_path / "sea.sealine.jpg")
    done = helmsight("sealine", tmp_path, "--draw", tmp_path)
    assert (done.returncode, victim.read_bytes()) == (2, sea_photo.read_bytes())
    assert "overwrite an input" in done.stderr


def test_two_photos_of_one_name_get_two_drawings(sea_photo, tmp_path):
    cv2.imwrite(str(tmp_path / "sea.png"), cv2.imread(str(sea_photo)))
    assert helmsight("sealine", tmp_path, "--draw", tmp_path / "out").returncode == 0
    assert len(list((tmp_path / "out").iterdir())) == 2


@pytest.mark.parametrize(
    "call",
    [
        "sealine a.jpg --hfov 0",
        "sealine a.jpg --hfov nan",
        "sealine a.jpg --camera gone.yaml",
        "sealine a.jpg --modle paper",
        "gauge a.jpg --min 0",
        "gauge a.jpg --min 5 --max 1",
        "gauge a.jpg --box 1,2,3",
        "run --config gone.toml",
    ],
)
def test_a_wrong_call_gets_one_line_and_exit_2(call):
    done = helmsight(*call.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_asking_for_tensorrt_never_falls_back(sea_photo, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = helmsight("sealine", sea_photo, "--backend", "tensorrt")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Cannot use TensorRT" in done.stderr


def test_help_loads_nothing_heavy_and_a_photo_loads_no_extra(sea_photo):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "helmsight", *arguments]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not imported("--help") & {"numpy", "cv2", "pydantic"}
    assert not imported("sealine", str(sea_photo), "--backend=onnx") & {
        "torch",
        "gi",
        "pycuda",
        "onnx",
        "pydantic",
        "yaml",
    }
