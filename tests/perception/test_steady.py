import numpy as np
import pytest

from helmsight.perception.gauge.video.steady import Steadier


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


def test_a_needle_that_comes_to_rest_is_not_carried_on():
    places = np.minimum(0.002 * np.arange(160), 0.2)
    for seed in range(10):
        assert max(steady.place for steady in steadied(noisy(places, seed))) < 0.21


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_a_needle_that_climbs_in_steps_is_not_taken_for_a_vibration(fps):
    places = 0.3 + 0.02 * (np.arange(12 * fps) // round(0.9 * fps))
    errors = np.abs([steady.place for steady in steadied(noisy(places), fps)] - places)
    assert np.percentile(errors, 80) < 0.003
