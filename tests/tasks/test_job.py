"""The checks that every task gets."""

import numpy as np
import pytest

from helmsight.core.records.attitude import SeaLine
from helmsight.core.records.gauge import GaugeReading, ScaleReading
from helmsight.core.records.notices import Alarm
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.rendering.dial.plain import plain_dial
from helmsight.tasks.dial import DialSettings
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline
from helmsight.tasks.table import task_setup

from fakes import frame, job
from support import BOX, photograph


@pytest.fixture
def engines():
    with EngineSet(EngineOptions("onnx")) as opened:
        yield opened


@pytest.fixture
def spoiled(engines, monkeypatch):
    """The names of the models that give NaN at present."""
    names, sound = set(), OnnxEngine.run

    def run(engine, **inputs):
        is_bad = any(engines.open(name).engine is engine for name in names)
        return {key: x * np.nan if is_bad else x for key, x in sound(engine, **inputs).items()}

    monkeypatch.setattr(OnnxEngine, "run", run)
    return names


@pytest.mark.parametrize(
    "record",
    [
        SeaLine(roll_deg=1.0, pitch_deg=np.nan, trusted=True),
        SeaLine(roll_deg=np.float32("nan")),
        SeaLine(curve=(1.0, np.inf, 0.0)),
        GaugeReading(value=1.0, other_scales=(ScaleReading(np.nan, 0, 1, None),)),
    ],
)
def test_a_result_with_a_nan_anywhere_in_it_has_no_values(record):
    (found,) = job(lambda _: [record]).process(frame(0))
    assert found == SeaLine(status="invalid", source="bow", time_s=0)


@pytest.mark.parametrize("task", ["sealine", "scene", "edges"])
def test_nan_from_a_network_is_invalid_and_the_next_frame_is_sound(task, engines, spoiled, voyage):
    own, image = Job(task_setup(task, "bow"), engines.open), voyage.view(6, -3)
    spoiled.add(task)
    (bad,) = own.process(frame(0, image=image))
    spoiled.clear()
    (good,) = own.process(frame(0.1, image=image))
    assert (bad.status, good.status) == ("invalid", "ok")
    assert {x.value for x in bad.measurements()} == {None}


@pytest.mark.parametrize("model", ["needle", "macunet", "finder"])
def test_a_spell_of_nan_neither_clears_a_low_alarm_nor_outlasts_itself(model, engines, spoiled):
    oil = DialSettings(camera="panel", box=BOX, min=0, max=10, low=2, high=8)
    setup = task_setup("gauge", "panel", gauges={"oil": oil})
    pipeline, jobs = Pipeline([setup]), [Job(setup, engines.open)]
    image, records = photograph(plain_dial(range(0, 11, 2), "bar"), 1), []
    # The spell spans the search and the audit that come every ten seconds.
    for index in range(70):
        spoiled.update([model]) if 45 <= index < 58 else spoiled.clear()
        records += pipeline.on_frame(frame(index / 5, "panel", image), jobs)
    readings = [x for x in records if isinstance(x, GaugeReading)]
    assert {x.status for x in readings} == {"ok", "invalid"}
    assert [x.value for x in readings[58:]] == pytest.approx([1] * 12, abs=0.1)
    assert [(x.alarm, x.active) for x in records if isinstance(x, Alarm)] == [("low", True)]
