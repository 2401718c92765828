import json

import cv2
import numpy as np
import pytest

from helmsight.core.errors import ConfigError, InputError
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.perception.edges.fractional import fractional_edges
from helmsight.rendering.dial.plain import plain_dial

from support import BOX, ROOT, helmsight, photograph, records, write_segmented, write_voc

torch = pytest.importorskip("torch")

from safetensors.torch import save_file  # noqa: E402

from helmsight.training import loop  # noqa: E402
from helmsight.training.models import TASKS, train_and_export  # noqa: E402
from helmsight.training.recipe import load_recipe  # noqa: E402
from helmsight.training.sea.deeplab import fractional_operator  # noqa: E402
from helmsight.training.sea.view import Column, Framing, reframe  # noqa: E402


@pytest.fixture(scope="module")
def folders(voyage, tmp_path_factory):
    """A user's own labelled folders, by the model that they train."""
    sea, gauge = tmp_path_factory.mktemp("sea"), tmp_path_factory.mktemp("gauge")
    cv2.imwrite(str(sea / "a.jpg"), voyage.view(0, 0, -54))
    cv2.imwrite(str(sea / "b.jpg"), voyage.view(0, 27))
    labels = [
        {"image": "a.jpg", "kind": "horizon", "points": [[x, 270] for x in range(0, 960, 30)]},
        {"image": "b.jpg", "kind": "none"},
    ]
    (sea / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    cv2.imwrite(str(gauge / "a.jpg"), photograph(plain_dial([0, 5, 10], "V"), 5))
    cv2.imwrite(
        str(gauge / "a.png"), cv2.line(np.zeros((400, 400), np.uint8), (200, 200), (200, 80), 2, 6)
    )
    dial = {"box": BOX, "keypoints": {"center": [200, 200], "tip": [200, 75]}}
    (gauge / "labels.jsonl").write_text(
        json.dumps({"image": "a.jpg", "mask": "a.png", "dials": [dial]})
    )
    others = {"edges": tmp_path_factory.mktemp("edges"), "scene": tmp_path_factory.mktemp("voc")}
    write_segmented(others["edges"])
    write_voc(others["scene"], voyage.view(0, 0))
    return {name: sea if "sealine" in name else gauge for name in MODELS} | others


def brief(model, path=None, **changes):
    offline = {"steps": 2, "head_steps": 0, "batch": 2, "trunk": None, "teacher": None}
    return load_recipe(model, path).model_copy(update=offline | changes)


@pytest.mark.parametrize("model", MODELS)
def test_each_recipe_exports_a_model_that_can_replace_the_shipped_one(model, folders, tmp_path):
    trained = OnnxEngine(train_and_export(model, brief(model), folders[model], tmp_path))
    shipped = OnnxEngine(model_path(model))
    batch = np.random.default_rng(0).integers(0, 256, shipped.input_shape, np.uint8)
    found, expected = trained.run(batch), shipped.run(batch)
    assert {k: v.shape for k, v in found.items()} == {k: v.shape for k, v in expected.items()}
    assert all(np.isfinite(values).all() for values in found.values())


def test_the_papers_macunet_can_be_built(folders, tmp_path):
    recipe = brief("macunet", ROOT / "engines/macunet/recipe-paper.toml", steps=1, channels=[4] * 4)
    engine = OnnxEngine(train_and_export("macunet", recipe, folders["macunet"], tmp_path))
    outputs = engine.run(np.zeros((1, 400, 400, 3), np.uint8))
    assert (outputs["masks"].shape, outputs["heat"].shape[2:]) == ((1, 2, 400, 400), (100, 100))


def test_the_papers_edge_net_trains_in_two_phases(folders, tmp_path):
    small = {"channels": [4] * 5, "crop": 48, "height": 64, "width": 64, "head_steps": 2}
    recipe = brief("edges", ROOT / "engines/edges/recipe-paper.toml", **small)
    engine = OnnxEngine(train_and_export("edges", recipe, folders["edges"], tmp_path))
    assert engine.run(np.zeros((1, 64, 64, 3), np.uint8))["edges"].shape == (1, 64, 64)
    first, second = (torch.load(tmp_path / name) for name in ("edges.pt", "edges-head.pt"))
    changed = {k for k, v in first["average"].items() if not torch.equal(v, second["network"][k])}
    assert {name.split(".")[0] for name in changed} == {"head"}


def write_tiny_dinov2(folder):
    """The real one's names, with three narrow layers of random weights."""
    affine = {"embeddings.patch_embeddings.projection": (64, 3, 14, 14)}
    shapes = {"embeddings.cls_token": (1, 1, 64), "embeddings.position_embeddings": (1, 17, 64)}
    for name in (f"encoder.layer.{layer}" for layer in range(3)):
        parts = [f"attention.attention.{x}" for x in ("query", "key", "value")]
        parts += ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
        affine |= {f"{name}.{part}": (64, 64) for part in parts}
        affine |= {f"{name}.norm{number}": (64,) for number in (1, 2)}
        shapes |= {f"{name}.layer_scale{number}.lambda1": (64,) for number in (1, 2)}
    for name, shape in affine.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (64,)}
    weights = {name: 0.1 * torch.randn(shape) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return str(folder)


@pytest.mark.parametrize("model", ["edges", "scene"])
def test_a_pupil_learns_from_a_teacher_that_learned_the_labels(model, folders, tmp_path):
    small = {"height": 64, "width": 64, "crop": 64, "teacher_steps": 2}
    taught = ROOT / "engines" / model / "recipe-taught.toml"
    recipe = brief(model, taught, teacher=write_tiny_dinov2(tmp_path), **small)
    outputs = []
    for name, own in (("taught", recipe), ("plain", recipe.model_copy(update={"teacher": None}))):
        engine = OnnxEngine(train_and_export(model, own, folders[model], tmp_path / name))
        outputs += engine.run(np.full(engine.input_shape, 99, np.uint8)).values()
    assert torch.load(tmp_path / "taught" / f"{model}-teacher.pt")["step"] == 2
    assert np.isfinite(outputs).all()
    assert not np.array_equal(*outputs)


def test_labels_bound_what_the_teacher_may_say(folders):
    task = TASKS["scene"](brief("scene"), folders["scene"])
    says_water = torch.tensor([0.0, 9, 2]).view(1, 3, 1, 1).expand(1, 3, 1, 3)
    land, not_water, unknown = task.targets({"regions": torch.tensor([[[0, 3, 255]]])}, says_water)[
        0, :, 0
    ].T
    assert land.tolist() == pytest.approx([0.5, 0.5, 0], abs=0.01)
    assert not_water.tolist() == pytest.approx([0.06, 0.5, 0.44], abs=0.01)
    assert unknown.tolist() == pytest.approx([0, 1, 0], abs=0.01)


def test_a_voc_folder_with_more_classes_needs_them_in_the_recipe(voyage, tmp_path):
    write_voc(tmp_path, voyage.view(0, 0), sky=20)
    with pytest.raises(InputError, match="class 20"):
        TASKS["scene"](brief("scene"), tmp_path)
    recipe = brief("scene", classes=21, guided=False)
    engine = OnnxEngine(train_and_export("scene", recipe, tmp_path, tmp_path / "out"))
    assert engine.run(np.zeros(engine.input_shape, np.uint8))["classes"].shape[1] == 21


def test_the_scene_graph_holds_the_same_fractional_operator():
    grey = cv2.blur(np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8), (2, 2))
    in_graph = fractional_operator(torch.from_numpy(grey).float()[None, None])[0, 0].numpy()
    assert in_graph == pytest.approx(fractional_edges(np.dstack([grey] * 3)), abs=0.01)


def test_an_interrupted_run_resumes_to_the_same_weights(folders, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(loop, "best_device", lambda: torch.device("cpu"))
    task = TASKS["sealine"](brief("sealine", steps=40, height=64, width=64), folders["sealine"])
    whole = loop.train(task, tmp_path / "whole.pt").state_dict()
    sample = task.sample

    def interrupted(rng, index):
        if index == 50:
            raise KeyboardInterrupt
        return sample(rng, index)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(task, "sample", interrupted)
        loop.train(task, tmp_path / "parts.pt")
    resumed = loop.train(task, tmp_path / "parts.pt").state_dict()
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)

    task.recipe = brief("sealine", seed=1)
    with pytest.raises(ConfigError, match="another recipe"):
        loop.train(task, tmp_path / "parts.pt")


@pytest.mark.parametrize("seed", range(20))
def test_an_augmented_view_keeps_its_label_on_the_line(seed, folders):
    rng = np.random.default_rng(seed)
    photo = TASKS["sealine"](brief("sealine"), folders["sealine"]).scenes.photos[0]
    view = reframe(photo, Framing.random(rng), (160, 160), rng)
    seen = np.flatnonzero((view.state == Column.SEEN) & (view.row > 4) & (view.row < 155))
    rows, red = view.row[seen].round().astype(int), view.image[..., 2]
    assert (red[rows - 3, seen] > 150).all()
    assert (red[rows + 3, seen] < 150).all()


def test_a_bad_label_is_named_by_its_line(tmp_path):
    (tmp_path / "labels.jsonl").write_text('\n{"image": "a.jpg", "kind": "lake"}')
    with pytest.raises(InputError, match="line 2: kind"):
        TASKS["sealine"](brief("sealine"), tmp_path)


def test_a_model_trained_on_the_command_line_is_used(folders, sea_photo, tmp_path):
    done = helmsight(
        "train", "sealine-paper", folders["sealine"], "--steps", 1, "--out", tmp_path / "runs"
    )
    assert done.stdout.strip() == str(tmp_path / "runs" / "sealine-paper.onnx")
    call = ["sealine", sea_photo, "--model", "paper", "--json"]
    assert records(helmsight(*call, "--models", tmp_path / "runs")) != records(helmsight(*call))
