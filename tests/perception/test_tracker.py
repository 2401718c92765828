import numpy as np
import pytest

from helmsight.core.records.attitude import SeaLine
from helmsight.perception.sealine.tracker import AttitudeTracker

TIMES = np.arange(100) / 25


def track(rolls, times=TIMES):
    tracker = AttitudeTracker()
    lines = [
        SeaLine(status="no_line") if np.isnan(r) else SeaLine(roll_deg=r, pitch_deg=1.0)
        for r in rolls
    ]
    return [tracker.update(line, time_s) for line, time_s in zip(lines, times, strict=True)]


def outliers(lines):
    return [index for index, line in enumerate(lines) if line.status == "outlier"]


@pytest.mark.parametrize("fps", [5, 10, 25, 60])
def test_violent_rolling_is_followed_without_lag(fps):
    times = np.arange(6 * fps) / fps
    rolls = 25 * np.sin(2.5 * times) + np.random.default_rng(0).normal(0, 0.05, len(times))
    assert [line.roll_deg for line in track(rolls, times)] == list(rolls)


def test_rates_follow_the_motion():
    lines = track(10 * np.sin(TIMES))
    assert lines[0].roll_rate_deg_s is None
    assert [line.roll_rate_deg_s for line in lines[1:]] == pytest.approx(
        10 * np.cos(TIMES[1:]), abs=0.6
    )
    assert lines[-1].pitch_rate_deg_s == 0


@pytest.mark.parametrize("error_deg", [2, -4, 20])
def test_one_bad_frame_gives_no_value_and_harms_no_other(error_deg):
    rolls = 10 * np.sin(TIMES)
    rolls[[30, 32, 70]] += error_deg
    lines = track(rolls)
    assert outliers(lines) == [30, 32, 70]
    assert lines[30].roll_deg is None
    assert lines[33].roll_rate_deg_s == pytest.approx(10 * np.cos(TIMES[33]), abs=1)


def test_a_real_jolt_costs_one_frame():
    assert outliers(track(np.where(TIMES < 2, 0.0, 8.0))) == [50]


def test_recovers_at_once_after_a_gap():
    lines = track(np.select([TIMES < 1, TIMES < 2], [0, np.nan], 15))
    assert (lines[50].roll_deg, lines[50].roll_rate_deg_s) == (15, None)


def test_time_that_stands_still_or_runs_back_starts_again():
    lines = track([0, 0, 9, 9], [5, 5, 1, 1.04])
    assert [line.roll_deg for line in lines] == [0, 0, 9, 9]


def test_one_horizon_among_shores_stays_off_the_wire():
    tracker = AttitudeTracker()
    kinds = ["shore", "horizon", "shore", "horizon", "horizon"]
    lines = [SeaLine(kind=kind, roll_deg=0.0, trusted=kind == "horizon") for kind in kinds]
    tracked = [tracker.update(line, index / 25) for index, line in enumerate(lines)]
    assert [line.trusted for line in tracked] == [False, False, False, False, True]
