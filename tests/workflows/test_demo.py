import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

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


def build(target, source, out):
    call = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", str(out)]
    subprocess.run(call, cwd=source, check=True, capture_output=True)
    (built,) = out.iterdir()
    return built


def test_a_wheel_built_from_the_sdist_holds_the_models_recipes_and_pages(tmp_path):
    """A file that is in this wheel is in the sdist, and in a wheel built from the checkout."""
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path, filter="data")
    (source,) = tmp_path.glob("helmsight-*")
    (source / "engines" / "needle" / "needle.pt").write_text("a stray checkpoint")
    site = tmp_path / "site"
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(site)

    assert {path.name for path in site.iterdir()} == {"helmsight", f"{source.name}.dist-info"}
    package = site / "helmsight"
    for name in MODELS:
        assert (package / "engines" / "models" / f"{name}.onnx").stat().st_size > 100_000
    for name in ("engines/models/shipped.sha256", "replay/report/page.html", "py.typed"):
        assert (package / name).is_file()
    recipes = contents(package / "training" / "recipes", "**/*.*")
    assert recipes == contents(ROOT / "engines", "*/*.toml")
    assert {Path(name, "recipe.toml") for name in MODELS} <= recipes.keys()


def contents(folder, pattern):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern)}
