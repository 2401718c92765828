import subprocess
import sys
import zipfile

import cv2

from helmsight.engines.catalogue import MODELS

from support import ROOT, helmsight, transducers


def test_the_demo_speaks_scores_itself_and_leaves_a_video(tmp_path):
    done = helmsight("demo", "--seconds", 2, cwd=tmp_path)
    lines = done.stdout.splitlines()
    heard = {name for x in lines if x.startswith("$") for name in transducers(f"{x}\r\n".encode())}
    assert heard == {"ROLL", "PTCH", "EngineOil#0", "Engine#0", "Battery#0"}
    _, answered, _, worst, _ = next(line for line in lines if line.startswith("roll")).split()
    assert answered == "24/24"
    assert float(worst) < 0.15
    assert (
        cv2.VideoCapture(str(tmp_path / "helmsight-demo.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 24
    )


def test_the_wheel_holds_the_models_and_their_recipes(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        for name in MODELS:
            assert wheel.getinfo(f"helmsight/engines/models/{name}.onnx").file_size > 100_000
            recipe = (ROOT / "engines" / name / "recipe.toml").read_bytes()
            assert wheel.read(f"helmsight/training/recipes/{name}/recipe.toml") == recipe
