import numpy as np
import pytest

from helmsight.calibration.limits import Limits
from helmsight.core.records.gauge import GaugeReading
from helmsight.perception.gauge.steady import Steadier
from helmsight.perception.panel.alarms import GaugeAlarms


def steadied(places, fps=25):
    steadier = Steadier()
    return [steadier.update(place, index / fps) for index, place in enumerate(places)]


def noisy(places, seed=0):
    return np.add(places, np.random.default_rng(seed).normal(0, 0.001, len(places)))


@pytest.mark.parametrize("fps", [5, 25])
@pytest.mark.parametrize("amplitude", [0.01, 0.03, 0.07])
@pytest.mark.parametrize("step_rad", [1.05, 1.9, 2.8])
def test_a_vibration_gives_its_middle_and_its_spread(fps, amplitude, step_rad):
    later = steadied(noisy(0.4 + amplitude * np.sin(step_rad * np.arange(150))), fps)[30:]
    assert np.std([steady.place for steady in later]) < 0.25 * amplitude
    assert np.median([steady.spread for steady in later]) == pytest.approx(0.7 * amplitude, rel=0.2)


@pytest.mark.parametrize("jump", [0.012, 0.03, -0.06, 0.5])
def test_a_jump_shows_by_the_second_frame(jump):
    for seed in range(20):
        later = steadied(noisy([0.4] * 60 + [0.4 + jump] * 40, seed))[61:]
        assert [steady.place for steady in later] == pytest.approx([0.4 + jump] * 39, abs=0.004)


def test_a_jump_shows_through_a_vibration():
    places = 0.02 * np.sin(2.1 * np.arange(120)) + np.repeat([0.3, 0.6], 60)
    assert all(abs(steady.place - 0.6) < 0.025 for steady in steadied(places)[62:])


def test_one_wild_frame_has_no_value_and_leaves_no_trace():
    out = steadied(noisy([0.4] * 20 + [0.9] + [0.4] * 20))
    assert out.pop(20) is None
    assert all(abs(steady.place - 0.4) < 0.004 for steady in out)


@pytest.mark.parametrize("places", [0.004 * np.arange(200), 0.4 * np.sin(np.arange(200) / 15)])
def test_a_moving_needle_does_not_lag(places):
    assert [steady.place for steady in steadied(noisy(places))] == pytest.approx(places, abs=0.006)


def test_frames_a_second_apart_stand_alone():
    assert [steady.place for steady in steadied([0.1, 0.9, 0.3], fps=1)] == [0.1, 0.9, 0.3]


def alarms(readings, **limits):
    watch, changes = GaugeAlarms("oil", Limits(**limits)), []
    for second, given in enumerate(readings):
        fields = {"status": given} if isinstance(given, str) else {"value": given}
        reading = GaugeReading(name="oil", min=0, max=10, **fields)
        changes += [(second, a.alarm, a.active) for a in watch.update(reading, second)]
    return changes


def test_a_value_that_hovers_at_a_limit_raises_one_alarm():
    found = alarms([5, 8.1, 7.9, 8.1, 7.6, 7.4, 1.9, 2.6], low=2, high=8, hysteresis=0.5)
    assert found == [(1, "high", True), (5, "high", False), (6, "low", True), (7, "low", False)]


def test_a_needle_past_an_end_is_past_that_limit():
    found = alarms(["over_range", "glare", "under_range"], low=2, high=8)
    assert found == [(0, "high", True), (2, "low", True), (2, "high", False)]


def test_a_dial_that_stays_unreadable_raises_an_alarm():
    found = alarms([5, "glare", 5, "glare", "glare", "covered", "glare", 5], unreadable_s=3)
    assert found == [(5, "unreadable", True), (7, "unreadable", False)]


def test_a_needle_that_comes_to_rest_is_not_carried_on():
    places = np.minimum(0.002 * np.arange(160), 0.2)
    for seed in range(10):
        assert max(steady.place for steady in steadied(noisy(places, seed))) < 0.21
