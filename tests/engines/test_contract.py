import shutil
from types import SimpleNamespace

import pytest

from helmsight.core.engine import Tensor
from helmsight.engines.bundle import sha256
from helmsight.engines.catalogue import MODELS, model_path, shipped_sums
from helmsight.engines.contract import Form, ModelSpec, floats, pixels
from helmsight.engines.onnx_engine import OnnxEngine

from support import helmsight


@pytest.mark.parametrize("name", MODELS)
def test_a_shipped_model_keeps_its_own_contract_and_no_other(name):
    engine = OnnxEngine(model_path(name))
    assert [other for other, spec in MODELS.items() if not any(spec.breaches(engine))] == [name]


@pytest.mark.parametrize("name", MODELS)
def test_a_shipped_models_sum_is_the_last_of_its_history(name):
    """When new weights ship, add their line to shipped.sha256, and keep the older ones."""
    assert shipped_sums(name)[-1] == sha256(model_path(name))


@pytest.mark.parametrize(
    ("peaks", "breach"),
    [
        (Tensor("int32", (1, 16)), None),
        (Tensor("float32", (1, 16)), "should be int32"),
        (Tensor("int32", (1, 15)), "width/4"),
    ],
)
def test_a_contract_may_have_several_inputs_and_any_type(peaks, breach):
    spec = ModelSpec(
        pixels() | {"boxes": floats(4)}, {"peaks": Form("int32", (1, "width/4"))}, priority=0
    )
    inputs = {"image": Tensor("uint8", (1, 32, 64, 3)), "boxes": Tensor("float32", (1, 4))}
    found = list(spec.breaches(SimpleNamespace(inputs=inputs, outputs={"peaks": peaks})))
    assert [breach in text for text in found] == ([True] if breach else [])


def test_a_model_under_anothers_name_is_named_by_each_command(sea_photo, tmp_path):
    shutil.copy(model_path("scene"), tmp_path / "sealine.onnx")
    for command in (["doctor"], ["sealine", sea_photo]):
        done = helmsight(*command, "--models", tmp_path, "--backend=onnx")
        assert done.returncode == 1
        assert "is not a sealine model: it has no output 'line'" in done.stdout + done.stderr
