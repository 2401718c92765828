import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from helmsight.core.errors import ConfigError, InputError
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.contract import ModelSpec, floats, pixels
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.perception.edges.fractional import fractional_edges
from helmsight.rendering.dial.plain import plain_dial

from support import BOX, ROOT, helmsight, photograph, records, write_segmented, write_voc

torch = pytest.importorskip("torch")

from safetensors.torch import load_file  # noqa: E402
from seeded_weights import tiny_dinov2_shapes, write_seeded  # noqa: E402

from helmsight.training import loop, teaching  # noqa: E402
from helmsight.training.dinov2 import Dinov2  # noqa: E402
from helmsight.training.export import export  # noqa: E402
from helmsight.training.models import TASKS, load_recipe, train_and_export  # noqa: E402
from helmsight.training.recipe import Recipe  # noqa: E402
from helmsight.training.sea.deeplab import fractional_operator  # noqa: E402
from helmsight.training.sea.view import Column, Framing, reframe  # noqa: E402
from helmsight.training.task import Network, TrainingTask  # noqa: E402

RELEASED = Path(__file__).with_name("released")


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


@pytest.fixture(autouse=True)
def _small_teacher_batches(monkeypatch):
    monkeypatch.setitem(teaching._TEACHER_SETTINGS, "batch", 2)


def brief(model, path=None, **changes):
    offline = {"steps": 2, "head_steps": 0, "batch": 2, "trunk": None, "teacher": None}
    recipe = load_recipe(model, path)
    own = {key: value for key, value in offline.items() if hasattr(recipe, key)}
    return type(recipe)(**recipe.model_dump() | own | changes)


@pytest.mark.parametrize("model", MODELS)
def test_each_recipe_exports_a_model_that_can_replace_the_shipped_one(model, folders, tmp_path):
    trained = OnnxEngine(train_and_export(model, brief(model), folders[model], tmp_path))
    shipped = OnnxEngine(model_path(model))
    batch = np.random.default_rng(0).integers(0, 256, shipped.image_shape, np.uint8)
    found, expected = trained.run(image=batch), shipped.run(image=batch)
    assert {k: v.shape for k, v in found.items()} == {k: v.shape for k, v in expected.items()}
    assert all(np.isfinite(values).all() for values in found.values())


def test_every_model_can_be_trained_and_has_a_card():
    assert TASKS.keys() == MODELS.keys()
    assert {card.parent.name for card in ROOT.glob("engines/*/README.md")} == set(MODELS)


def test_every_shipped_recipe_loads_with_no_idle_key(caplog):
    paths = list(ROOT.glob("engines/*/*.toml"))
    assert len(paths) > len(MODELS)
    for path in paths:
        load_recipe(path.parent.name, path)
    assert not caplog.records


def test_a_misspelt_key_is_refused_with_the_right_spelling(tmp_path):
    text = (RELEASED / "needle.toml").read_text().replace("channels", "chanels")
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(ConfigError, match="Did you mean 'channels'"):
        load_recipe("needle", tmp_path / "recipe.toml")


def test_a_recipe_and_a_checkpoint_of_the_first_release_still_serve(folders, tmp_path, caplog):
    recipe = load_recipe("needle", RELEASED / "needle.toml")
    assert "'crop' means nothing to this model" in caplog.text
    task, then = TASKS["needle"](recipe, folders["needle"]), torch.load(RELEASED / "needle.pt")
    checkpoint = Path(shutil.copy(RELEASED / "needle.pt", tmp_path))
    finished = loop.train(task, checkpoint).state_dict()
    assert all(torch.equal(finished[name], weight) for name, weight in then["average"].items())

    task.recipe = recipe.model_copy(update={"steps": 3})
    loop.train(task, checkpoint)
    assert torch.load(checkpoint)["optimiser"]["state"][0]["step"] == 3

    task.recipe = recipe.model_copy(update={"learning_rate": 1e-9})
    tuned = loop.train(task, tmp_path / "tuned.pt", start=RELEASED / "needle.pt")
    assert all(torch.allclose(x, then["average"][name]) for name, x in tuned.named_parameters())


def test_a_start_that_is_not_this_models_checkpoint_is_refused(folders, tmp_path):
    task = TASKS["needle"](brief("needle"), folders["needle"])
    with pytest.raises(ConfigError, match="another network's weights"):
        loop.train(task, tmp_path / "new.pt", start=RELEASED / "needle.pt")
    with pytest.raises(InputError, match="not a checkpoint"):
        loop.train(task, tmp_path / "new.pt", start=model_path("iskelm"))


class ToyNet(Network):
    """The brightness of a picture."""

    output_names = ("brightness",)

    def __init__(self, recipe):
        super().__init__()
        self.input_shape = (1, recipe.height, recipe.width, 3)
        self.mix = torch.nn.Linear(3, 1)

    def forward(self, image):
        return (self.mix(image.float().mean((1, 2)) / 255),)

    def deployed(self, image):
        return self(image)


class ToyTask(TrainingTask):
    recipe_type = Recipe
    build = staticmethod(ToyNet)

    def sample(self, rng, index):
        level = rng.integers(256)
        return {"image": np.full((4, 4, 3), level, np.uint8), "level": np.float32([level / 255])}

    def losses(self, outputs, batch):
        return {"error": (outputs[0] - batch["level"]).square().mean()}


TOY_RECIPE = Recipe(steps=100, batch=8, learning_rate=0.1, height=4, width=4)


def test_a_new_model_is_a_task_and_a_line_in_each_of_two_tables(monkeypatch, tmp_path):
    monkeypatch.setitem(MODELS, "toy", ModelSpec(pixels(), {"brightness": floats(1)}, priority=9))
    monkeypatch.setitem(TASKS, "toy", ToyTask)
    engine = OnnxEngine(train_and_export("toy", TOY_RECIPE, tmp_path, tmp_path))
    found = engine.run(image=np.full(engine.image_shape, 204, np.uint8))["brightness"]
    assert found.item() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("inputs", "outputs", "breach"),
    [
        (pixels(), {"glare": floats(1)}, "no output 'glare'"),
        (pixels(), {"brightness": floats(2)}, "its output 'brightness' is"),
        (pixels(channels=1), {"brightness": floats(1)}, "its input 'image' is"),
    ],
)
def test_a_graph_that_breaks_its_contract_is_not_written(
    inputs, outputs, breach, monkeypatch, tmp_path
):
    monkeypatch.setitem(MODELS, "toy", ModelSpec(inputs, outputs, priority=9))
    (tmp_path / "toy.onnx").write_text("an earlier run's")
    with pytest.raises(ConfigError, match=breach):
        export("toy", ToyNet(TOY_RECIPE), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an earlier run's"]


@pytest.mark.parametrize(
    ("model", "width", "message"),
    [("needle", 192, "its input 'image' is"), ("sealine", 100, "cannot take")],
)
def test_an_unfit_size_is_refused_before_the_data_is_read(model, width, message, tmp_path):
    with pytest.raises(ConfigError, match=message):
        train_and_export(model, brief(model, width=width), tmp_path / "absent", tmp_path / "out")


def test_the_papers_macunet_can_be_built(folders, tmp_path):
    recipe = brief("macunet", ROOT / "engines/macunet/recipe-paper.toml", steps=1, channels=[4] * 4)
    engine = OnnxEngine(train_and_export("macunet", recipe, folders["macunet"], tmp_path))
    outputs = engine.run(image=np.zeros((1, 400, 400, 3), np.uint8))
    assert (outputs["masks"].shape, outputs["heat"].shape[2:]) == ((1, 2, 400, 400), (100, 100))


def test_the_papers_edge_net_trains_in_two_phases(folders, tmp_path):
    small = {"channels": [4] * 5, "crop": 48, "height": 64, "width": 64, "head_steps": 2}
    recipe = brief("edges", ROOT / "engines/edges/recipe-paper.toml", **small)
    engine = OnnxEngine(train_and_export("edges", recipe, folders["edges"], tmp_path))
    assert engine.run(image=np.zeros((1, 64, 64, 3), np.uint8))["edges"].shape == (1, 64, 64)
    first, second = (torch.load(tmp_path / name) for name in ("edges.pt", "edges-head.pt"))
    changed = {k for k, v in first["average"].items() if not torch.equal(v, second["network"][k])}
    assert {name.split(".")[0] for name in changed} == {"head"}


@pytest.mark.parametrize("model", ["edges", "scene"])
def test_a_pupil_learns_from_a_teacher_that_learned_the_labels(model, folders, tmp_path):
    small = {"height": 64, "width": 64, "crop": 64, "teacher_steps": 2}
    taught = ROOT / "engines" / model / "recipe-taught.toml"
    recipe = brief(model, taught, teacher=write_seeded(tmp_path, tiny_dinov2_shapes()), **small)
    outputs = []
    for name, own in (("taught", recipe), ("plain", recipe.model_copy(update={"teacher": None}))):
        engine = OnnxEngine(train_and_export(model, own, folders[model], tmp_path / name))
        outputs += engine.run(image=np.full(engine.image_shape, 99, np.uint8)).values()
    assert torch.load(tmp_path / "taught" / f"{model}-teacher.pt")["step"] == 2
    assert np.isfinite(outputs).all()
    assert not np.array_equal(*outputs)


def renumber_as_the_first_release(saved, places):
    """It kept DINOv2's weights in a list, in the order of their file."""
    for weights in (saved["network"], saved["average"]):
        for name, place in places.items():
            weights[f"dino.weights.{place}"] = weights.pop(f"dino.{name}")
    delicate = saved["optimiser"]["param_groups"][-1]
    in_file_order = sorted(zip(places.values(), delicate["params"], strict=True))
    delicate["params"] = [number for _, number in in_file_order]


def test_a_teachers_checkpoint_of_the_first_release_resumes(folders, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "best_device", lambda: torch.device("cpu"))
    teacher = write_seeded(tmp_path, tiny_dinov2_shapes())
    recipe = brief("edges", teacher=teacher, crop=32, teacher_steps=1)
    task = TASKS["edges"](recipe, folders["edges"])
    task.train_teacher(tmp_path / "new.pt", workers=0)

    in_file = list(load_file(tmp_path / "model.safetensors").values())
    places = {
        name: next(place for place, other in enumerate(in_file) if torch.equal(weight, other))
        for name, weight in Dinov2(teacher).named_parameters()
    }
    saved = torch.load(tmp_path / "new.pt")
    saved["recipe"]["teacher_steps"] = 2  # As if it had been interrupted.
    torch.save(saved, tmp_path / "new.pt")
    renumber_as_the_first_release(saved, places)
    torch.save(saved, tmp_path / "old.pt")

    task.recipe = recipe.model_copy(update={"teacher_steps": 2})
    resumed = []
    for name in ("new.pt", "old.pt"):
        task.teacher = None
        resumed.append(task.train_teacher(tmp_path / name, workers=0).state_dict())
    assert all(torch.equal(weight, resumed[1][name]) for name, weight in resumed[0].items())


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
    assert engine.run(image=np.zeros(engine.image_shape, np.uint8))["classes"].shape[1] == 21


def test_the_scene_graph_holds_the_same_fractional_operator():
    grey = cv2.blur(np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8), (2, 2))
    in_graph = fractional_operator(torch.from_numpy(grey).float()[None, None])[0, 0].numpy()
    assert in_graph == pytest.approx(fractional_edges(np.dstack([grey] * 3)), abs=0.01)


def test_an_interrupted_run_resumes_to_the_same_weights(folders, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 12)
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

    task.recipe = task.recipe.model_copy(update={"seed": 1})
    with pytest.raises(ConfigError, match=r"another recipe, which differs in seed\."):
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


def test_a_recipe_can_add_labelled_folders(folders):
    recipe = brief("sealine", labelled=[f"../{folders['sealine'].name}", "absent"])
    assert len(TASKS["sealine"](recipe, folders["sealine"]).scenes.photos) == 4


def test_a_bad_label_is_named_by_its_line(tmp_path):
    (tmp_path / "labels.jsonl").write_text('\n{"image": "a.jpg", "kind": "lake"}')
    with pytest.raises(InputError, match="line 2: kind"):
        TASKS["sealine"](brief("sealine"), tmp_path)


def test_without_pytorch_train_gives_its_help_and_names_the_extra(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from helmsight.cli.main import main; main()"
    call = [sys.executable, "-c", program, "train"]
    assert "--recipe" in subprocess.check_output([*call, "--help"], text=True)
    done = subprocess.run([*call, "needle", tmp_path], capture_output=True, text=True)
    assert done.stderr == "Training needs torch. Install the extra `train`.\n"
    assert done.returncode == 2


def test_a_model_trained_on_the_command_line_is_used(folders, sea_photo, tmp_path):
    done = helmsight(
        "train", "sealine-paper", folders["sealine"], "--steps", 1, "--out", tmp_path / "runs"
    )
    assert done.stdout.strip() == str(tmp_path / "runs" / "sealine-paper.onnx")
    call = ["sealine", sea_photo, "--model", "paper", "--json"]
    assert records(helmsight(*call, "--models", tmp_path / "runs")) != records(helmsight(*call))
