import pytest

from helmsight.core.records.gauge import GaugeReading
from helmsight.core.records.notices import Alarm
from helmsight.core.samples import Tick
from helmsight.core.status import Status
from helmsight.tasks.dial import DialSettings
from helmsight.tasks.pipeline import Pipeline
from helmsight.tasks.table import task_setup

from fakes import frame

DEAD = None


def alarms(readings, seconds=None, **limits):
    """A value, a status or a dead camera for each second."""
    oil = DialSettings(camera="panel", min=0, max=10, **limits)
    pipeline, found = Pipeline([task_setup("gauge", "panel", gauges={"oil": oil})]), []
    for second, given in zip(seconds or range(len(readings)), readings, strict=True):
        fields = {"status": Status(given)} if isinstance(given, str) else {"value": given}
        own = [] if given is DEAD else [GaugeReading(name="oil", min=0, max=10, **fields)]
        records = pipeline.on_results(frame(second, "panel"), own)
        records += pipeline.on_sample(Tick(time_s=second, clock_s=second))
        found += [(second, x.alarm, x.active, x.cause) for x in records if isinstance(x, Alarm)]
    return found


def test_a_value_that_hovers_at_a_limit_raises_one_alarm():
    found = alarms([5, 8.1, 7.9, 8.1, 7.6, 7.4, 1.9, 2.6], low=2, high=8, hysteresis=0.5)
    expected = [(1, "high", True), (5, "high", False), (6, "low", True), (7, "low", False)]
    assert [x[:3] for x in found] == expected


def test_a_needle_past_an_end_is_past_that_limit():
    found = alarms(["over_range", "glare", "under_range"], low=2, high=8)
    assert [x[:3] for x in found] == [(0, "high", True), (2, "low", True), (2, "high", False)]


def test_a_dial_that_stays_unreadable_raises_an_alarm():
    found = alarms([5, "glare", 5, "glare", "glare", "covered", "glare", 5], unreadable_s=3)
    assert found == [(5, "unreadable", True, "covered"), (7, "unreadable", False, None)]


@pytest.mark.parametrize(("first", "due"), [([5, 5], 4), ([], 3)], ids=["dies", "never came"])
def test_a_dead_camera_raises_it_too(first, due):
    found = alarms([*first, *[DEAD] * 6, 5], unreadable_s=3)
    cleared = len(first) + 6
    assert found == [(due, "unreadable", True, "stale"), (cleared, "unreadable", False, None)]


def test_a_low_alarm_stands_while_there_is_no_value():
    found = alarms([1, "invalid", "glare", DEAD, DEAD, 1], low=2, unreadable_s=60)
    assert found == [(0, "low", True, None)]


def test_a_jump_of_a_recordings_timestamps_raises_none():
    assert alarms([5, 5, 5, 5], seconds=[10, 11, 900, 3], unreadable_s=3) == []


@pytest.mark.parametrize("skew_s", [-20, -4, 4, 20])
def test_cameras_whose_clocks_differ_raise_none(skew_s):
    oil = DialSettings(camera="panel", min=0, max=10, unreadable_s=3)
    pipeline, found = Pipeline([task_setup("gauge", "panel", gauges={"oil": oil})]), []
    for n in range(100):
        fields = {"value": 5.0} if n % 10 else {"status": Status.OUTLIER}
        found += pipeline.on_results(frame(n / 5, "panel"), [GaugeReading(name="oil", **fields)])
        for camera, time_s in (("panel", n / 5), ("bow", n / 5 + skew_s)):
            found += pipeline.on_sample(Tick(source=camera, time_s=time_s, clock_s=time_s))
    assert {record.type for record in found} == {"gauge"}
