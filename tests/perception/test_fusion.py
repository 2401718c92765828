import numpy as np
import pytest

from helmsight.core.records.attitude import SeaLine
from helmsight.perception.sealine.drift import Series, drift
from helmsight.perception.sealine.fusion import Fusion


def line(camera, roll, sd=0.1, **more):
    return SeaLine(source=camera, roll_deg=roll, roll_sd_deg=sd, trusted=True, **more)


def test_cameras_are_weighted_by_their_variance():
    fusion = Fusion()
    fusion.update(line("bow", 1.0, 0.1), 0)
    fused = fusion.update(line("stern", 1.1, 0.2), 0)
    assert (fused.roll_deg, fused.roll_sd_deg) == pytest.approx((1.02, 0.0894), abs=1e-3)
    assert (fused.cameras, fused.pitch_deg) == (("bow", "stern"), None)


def test_the_other_cameras_angle_is_carried_to_this_frames_time():
    fusion = Fusion()
    fusion.update(line("bow", 0.0, roll_rate_deg_s=20.0), 0)
    assert fusion.update(line("stern", 0.6), 0.03).roll_deg == pytest.approx(0.6)


def test_either_camera_alone_suffices():
    fusion = Fusion()
    assert fusion.update(line("bow", 1.0), 0).roll_deg == 1
    assert fusion.update(SeaLine(source="stern", status="no_line"), 0.01) is None
    assert fusion.update(line("stern", 2.0), 0.5).roll_deg == 2
    assert fusion.update(SeaLine(source="stern", status="no_line"), 0.54).status == "no_line"


def test_a_shore_that_is_not_trusted_gives_no_attitude():
    fused = Fusion().update(SeaLine(kind="shore", roll_deg=1.0), 0)
    assert (fused.status, fused.roll_deg) == ("untrusted", None)


def test_cameras_that_contradict_each_other_give_none():
    fusion = Fusion()
    fusion.update(line("bow", 5.0), 0)
    fused = fusion.update(line("stern", -5.0), 0)
    assert (fused.status, fused.roll_deg) == ("cameras_disagree", None)


def voyage(latencies_s, offsets_deg, seed=0, fps=25):
    """Each attitude with its capture time, as two cameras' lines arrive in a roll of 8 degrees."""
    rng, fusion = np.random.default_rng(seed), Fusion()
    arrivals = [
        (captured_s + latency_s, captured_s, camera, offset_deg)
        for camera, latency_s, offset_deg in zip("ab", latencies_s, offsets_deg, strict=True)
        for captured_s in np.arange(0, 4, 1 / fps) + rng.uniform(0, 1 / fps)
    ]
    for _, captured_s, camera, offset_deg in sorted(arrivals):
        roll, rate = 8 * np.sin(1.5 * captured_s), 12 * np.cos(1.5 * captured_s)
        seen = line(camera, roll + offset_deg + rng.normal(0, 0.05), roll_rate_deg_s=rate)
        if fused := fusion.update(seen, captured_s):
            yield captured_s, fused, roll


@pytest.mark.parametrize("latency_s", [0, 0.15, 0.25, 0.45])
@pytest.mark.parametrize("fps", [2, 3, 25])
def test_cameras_of_unequal_latency_still_contradict_each_other(latency_s, fps):
    later = [x for at_s, x, _ in voyage((0, latency_s), (5, -5), fps=fps) if at_s > 1.4]
    assert {(x.status, x.roll_deg) for x in later} == {("cameras_disagree", None)}


@pytest.mark.parametrize("seed", range(12))
def test_sound_cameras_agree_at_any_latencies_and_time_never_runs_back(seed):
    latencies_s = np.random.default_rng(seed).uniform(0, 0.5, 2)
    times, fused, truths = zip(*voyage(latencies_s, (0, 0), seed), strict=True)
    assert len(times) >= 100
    assert (np.diff(times) >= 0).all()
    assert [x.roll_deg for x in fused] == pytest.approx(truths, abs=0.25)


def test_slow_cameras_that_take_turns_contradict_each_other():
    fusion = Fusion()
    found = [fusion.update(line("ab"[n % 2], 5.0 * (-1) ** n), n / 4) for n in range(12)]
    assert {x.status for x in found[2:]} == {"cameras_disagree"}


def test_an_angle_is_not_carried_beyond_what_the_wire_allows():
    fusion, late = Fusion(), {"pitch_deg": 2.0, "pitch_sd_deg": 0.1, "pitch_rate_deg_s": 5.0}
    for n in range(20):
        fusion.update(line("slow", 1.0, **late), n / 25 - 0.3)
        fused = fusion.update(line("quick", 1.0), n / 25)
        assert (fused.roll_deg, fused.pitch_deg) == (1, None)


def rolling(times, offset=0.0, seed=0):
    series, rng = Series(), np.random.default_rng(seed)
    for sampled_s, stamped_s in times:
        roll, pitch = 12 * np.sin(1.9 * sampled_s), 3 * np.sin(3.1 * sampled_s)
        series.add(stamped_s, roll + offset + rng.normal(0, 0.1), pitch + rng.normal(0, 0.1))
    return series


OURS = rolling((t, t) for t in np.arange(0, 12, 0.04))


@pytest.mark.parametrize("lag_s", [-0.2, 0, 0.13, 0.4])
@pytest.mark.parametrize("hz", [4, 50])
def test_a_lagging_sensors_drift_is_found_in_a_heavy_roll(lag_s, hz):
    found = drift(OURS, rolling(((t - lag_s, t) for t in np.arange(0, 12, 1 / hz)), 1.5, 1), 12)
    assert (found.roll_deg, found.pitch_deg) == pytest.approx((1.5, 0), abs=0.1)
    assert found.lag_s == pytest.approx(lag_s, abs=0.02)


@pytest.mark.parametrize("heard", [(0, 9), (10.5, 12)], ids=["gone quiet", "too short"])
def test_there_is_no_drift_without_enough_fresh_overlap(heard):
    assert drift(OURS, rolling((t, t) for t in np.arange(*heard, 0.1)), 12) is None
