"""What the gauge nets are shown, and what they are told of it."""

import cv2
import numpy as np
import pytest

from helmsight.core.errors import ConfigError, InputError
from helmsight.engines.catalogue import model_path
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.evaluation.datasets import GaugeLabel
from helmsight.perception.gauge.geometry.maps import POINTER, STRIDE, Heat
from helmsight.rendering.dial import hazards
from helmsight.rendering.dial.marks import polar, project
from helmsight.rendering.dial.plain import plain_dial

from support import BOX, photograph

torch = pytest.importorskip("torch")

from helmsight.training.echo import Echo  # noqa: E402
from helmsight.training.gauge import shots, targets  # noqa: E402
from helmsight.training.gauge.photos import read_dials  # noqa: E402
from helmsight.training.models import TASKS, load_recipe  # noqa: E402
from helmsight.training.unfolding import start_from_graph  # noqa: E402

DIAL = plain_dial(range(0, 11, 2), "bar")


def test_echoed_batches_are_whole_and_come_from_the_latest_samples():
    echo, shown = Echo(batch=8), []
    for step in range(600):
        numbers = torch.arange(2 * step, 2 * step + 2)
        batch = echo.draw({"image": numbers, "label": -numbers})
        assert torch.equal(batch["image"], -batch["label"])
        assert len(batch["image"]) == 8
        assert 2 * step + 2 - 512 <= batch["image"].min() <= batch["image"].max() < 2 * step + 2
        shown += batch["image"].tolist()
    assert np.bincount(shown)[500:700].mean() == pytest.approx(4, abs=0.4)


def test_a_needle_under_a_rag_keeps_its_tip_and_loses_its_mask():
    rng = np.random.default_rng(3)
    shot = shots.random_shot(rng, 512, [], DIAL)
    cloth = np.full_like(shot.image, 90)
    hidden = hazards.rag(shot.image, rng, shot.image_from_plane, shot.crossing(), cloth)
    example = targets.rendered_example(shot, 256)
    x, y = (project(shot.image_from_plane, 0.92 * shot.crossing()) / 2).round().astype(int)
    assert example.mask[y, x] == POINTER
    example.hide(hidden)
    assert example.mask[y, x] == 0
    x, y = (project(shot.image_from_plane, shot.crossing()) / 2 / STRIDE).astype(int)
    assert example.heat[Heat.TIP, y, x] > 0.8
    assert example.heat[Heat.RIDGE, y, x] == 0


def test_a_photo_that_was_read_keeps_its_needle_under_its_label_however_it_is_turned(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photograph(DIAL, 3.1))
    cv2.imwrite(str(tmp_path / "b.png"), photograph(DIAL, None))
    labels = [GaugeLabel(image=tmp_path / x, dials=[{"box": BOX}]) for x in ("a.png", "b.png")]
    (dial,) = read_dials(labels)
    assert dial.ends_rad == pytest.approx(np.radians([-135, 135]), abs=0.03)
    levels = []
    for seed in range(20):
        image, view, _ = dial.spoiled(np.random.default_rng(seed), [])
        x, y = project(view, polar(dial.needle_rad, 0.3)).round().astype(int)
        levels.append(image[y, x].max())
    assert np.median(levels) < 60


@pytest.mark.parametrize("model", ["macunet", "text", "needle"])
def test_a_shipped_graph_is_taken_up_unchanged_whether_training_or_not(model):
    network, shipped = TASKS[model].build(load_recipe(model)), OnnxEngine(model_path(model))
    _, height, width, channels = shipped.image_shape
    views = [cv2.resize(photograph(DIAL, value), (width, height)) for value in range(8)]
    images = torch.from_numpy(np.stack(views)[..., :channels].copy())
    start_from_graph(model_path(model), network, images)
    expected = shipped.run(image=images[:1].numpy())[network.output_names[0]]
    with torch.no_grad():
        assert network.eval().deployed(images)[0][:1].numpy() == pytest.approx(expected, abs=2e-3)
        assert network.train().deployed(images)[0][:1].numpy() == pytest.approx(expected, abs=0.03)


def test_a_start_that_is_not_this_models_graph_is_refused(tmp_path):
    network = TASKS["needle"].build(load_recipe("needle"))
    images = torch.zeros(network.input_shape, dtype=torch.uint8)
    with pytest.raises(ConfigError, match="another network"):
        start_from_graph(model_path("text"), network, images)
    (tmp_path / "a.onnx").write_text("no model")
    with pytest.raises(InputError, match="not an ONNX model"):
        start_from_graph(tmp_path / "a.onnx", network, images)
