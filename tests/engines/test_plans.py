from contextlib import closing

import numpy as np
import pytest

from helmsight.core.errors import EngineError
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.engines.plan_cache import checked_engine, plan_path
from helmsight.engines.plans import build_plan, half_precision

onnx = pytest.importorskip("onnx")

MODEL = model_path("text")


@pytest.mark.parametrize("name", MODELS)
def test_tensorrt_builds_a_plan_of_every_shipped_model(name):
    pytest.importorskip("tensorrt_rtx")
    plan = build_plan(model_path(name), for_this_gpu=False)
    assert len(plan) > model_path(name).stat().st_size / 4
    assert all(tensor.encode() in plan for tensor in (*MODELS[name].inputs, *MODELS[name].outputs))


@pytest.mark.parametrize("name", MODELS)
def test_the_half_precision_graph_takes_uint8_and_passes_the_check(name, tmp_path):
    half = half_precision(model_path(name))
    graph, types = onnx.load_from_string(half).graph, onnx.TensorProto
    assert graph.input[0].type.tensor_type.elem_type == types.UINT8
    assert {output.type.tensor_type.elem_type for output in graph.output} == {types.FLOAT}
    assert {w.data_type for w in graph.initializer if len(w.dims) == 4} == {types.FLOAT16}
    with closing(checked(name, half_precision, tmp_path)):
        assert (tmp_path / "a.plan").read_bytes() == half


def checked(name, build, folder):
    """ONNX bytes stand in for a plan, so that the cache runs on a real engine without a GPU."""

    def load(plan):
        (folder / "loaded.onnx").write_bytes(plan)
        return OnnxEngine(folder / "loaded.onnx")

    reference = OnnxEngine(model_path(name))
    trials = [(inputs, reference.run(**inputs)) for inputs in MODELS[name].probe(reference)]
    return checked_engine(model_path(name), folder / "a.plan", build, load, trials)


def damaged(model):
    wrong = onnx.load(model)
    first = next(node for node in wrong.graph.node if node.op_type == "Conv")
    weights = next(w for w in wrong.graph.initializer if w.name == first.input[1])
    weights.CopyFrom(
        onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(weights)[::-1], weights.name)
    )
    return wrong.SerializeToString()


@pytest.mark.parametrize("name", MODELS)
def test_a_plan_that_disagrees_neither_goes_live_nor_is_kept(name, tmp_path):
    with pytest.raises(EngineError, match="differs from ONNX Runtime"):
        checked(name, damaged, tmp_path)
    assert not (tmp_path / "a.plan").exists()


@pytest.mark.parametrize(("cached", "builds"), [("good", 0), ("wrong", 1), ("cut", 1)])
def test_a_cached_plan_is_reused_only_if_sound(cached, builds, tmp_path):
    good, built = MODEL.read_bytes(), []
    (tmp_path / "a.plan").write_bytes(
        {"good": good, "wrong": damaged(MODEL), "cut": good[:99]}[cached]
    )
    checked("text", lambda model: built.append(model) or good, tmp_path)
    assert (len(built), (tmp_path / "a.plan").read_bytes()) == (builds, good)


def test_plans_are_kept_apart_by_model_version_and_gpu(tmp_path):
    (tmp_path / MODEL.name).write_bytes(damaged(MODEL))
    keys = [(MODEL, "10.3", "Orin"), (MODEL, "10.4", "Orin"), (MODEL, "10.3", "Thor/2")]
    paths = {plan_path(*key) for key in [*keys, (tmp_path / MODEL.name, "10.3", "Orin")]}
    assert (len(paths), len({path.parent for path in paths})) == (4, 1)


def test_a_wrong_input_is_described():
    with pytest.raises(EngineError, match=r"expects uint8 \(1, 24, 320, 1\), but got float64"):
        OnnxEngine(MODEL).run(image=np.zeros((1, 24, 320, 1)))


def test_the_shipped_models_fit_their_allowance():
    assert sum(model_path(name).stat().st_size for name in MODELS) < 25e6
