from concurrent.futures import ThreadPoolExecutor

import pytest

from helmsight import GaugeReader, SeaLineFinder
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("model", ["default", "paper"])
def test_the_gpu_gives_the_cpus_attitude(model, voyage):
    lines = []
    for backend in ("onnx", "tensorrt", "tensorrt"):  # The last run loads the cached plan.
        with SeaLineFinder(model, hfov_deg=HFOV_DEG, backend=backend) as finder:
            lines.append(finder.find(voyage.view(4, -2, -25)))
    assert [line.roll_deg for line in lines] == pytest.approx([lines[0].roll_deg] * 3, abs=0.03)


def test_two_threads_share_the_gpu(voyage):
    panel = Panel()
    dial = panel.dials[0]
    with (
        SeaLineFinder(backend="tensorrt") as finder,
        GaugeReader(backend="tensorrt") as reader,
        ThreadPoolExecutor(1) as other,
    ):
        values = other.map(
            lambda t: reader.read(panel.picture(t), dial.box, dial.min, dial.max)[0].value, range(9)
        )
        rolls = [finder.find(voyage.view(roll, 0)).roll_deg for roll in range(9)]
        assert list(values) == pytest.approx([panel.value(dial.name, t) for t in range(9)], abs=0.1)
    assert rolls == pytest.approx(range(9), abs=0.1)
