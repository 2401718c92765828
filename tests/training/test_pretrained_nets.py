import json
from pathlib import Path

import numpy as np
import pytest

from helmsight.core.errors import InputError

torch = pytest.importorskip("torch")

from seeded_weights import rgb_planes, summary, tiny_dinov2_shapes, write_seeded  # noqa: E402

from helmsight.training.dinov2 import Dinov2  # noqa: E402
from helmsight.training.mobilenet import MobileNetTrunk, timm_name  # noqa: E402

HERE = Path(__file__).parent
# The recorded features are of about unit size, and float32 sums differ with their order.
TOLERANCE = 2e-4


def test_the_trunk_gives_the_features_of_timms_mobilenet(tmp_path):
    trunk = MobileNetTrunk(deep=True).eval()
    # A wrong name would seed another weight than the one that timm had in that place.
    shapes = {timm_name(name): weight.shape for name, weight in trunk.state_dict().items()}
    trunk.load_pretrained(write_seeded(tmp_path, shapes))
    with torch.no_grad():
        found = [summary(stage) for stage in trunk.stages(rgb_planes().flip(1))]
    expected = json.loads((HERE / "timm_features.json").read_text())["stages"]
    assert np.array(found) == pytest.approx(np.array(expected), abs=TOLERANCE)


def test_dinov2_gives_the_features_that_taught_the_shipped_nets(tmp_path):
    """They were recorded from the transformer in 79f97f9, which shares no code with this one."""
    network = Dinov2(write_seeded(tmp_path, tiny_dinov2_shapes()))
    with torch.no_grad():
        maps = network(rgb_planes().flip(1), (5, 7))
    assert [x.shape for x in maps] == [(1, 64, 5, 7)] * 3
    expected = json.loads((HERE / "released" / "dinov2_features.json").read_text())
    assert np.array([summary(x) for x in maps]) == pytest.approx(np.array(expected), abs=TOLERANCE)


@pytest.mark.parametrize(
    "missing", ["embeddings.position_embeddings", "encoder.layer.1.attention.attention.key.weight"]
)
def test_a_teacher_that_lacks_a_weight_is_refused(missing, tmp_path):
    shapes = tiny_dinov2_shapes()
    del shapes[missing]
    with pytest.raises(InputError, match="not a small, base or large DINOv2"):
        Dinov2(write_seeded(tmp_path, shapes))


def test_a_trunk_of_another_network_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a MobileNetV4"):
        MobileNetTrunk().load_pretrained(write_seeded(tmp_path, tiny_dinov2_shapes()))
