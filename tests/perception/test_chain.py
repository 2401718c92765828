import numpy as np
import pytest

from helmsight.perception.sealine.chain import strongest_mode, trace_line
from helmsight.perception.sealine.fitting import fit_quadratic, powers

U = (2 * np.arange(40) + 1) / 40 - 1
THUMBNAIL = np.tile(np.linspace(0, 255, 160, dtype=np.uint8)[:, None], (160, 1, 3))


def ridge(v, strength):
    rows = (np.arange(160)[:, None] + 0.5) - v * 160
    return (strength * np.exp(-0.5 * (rows / 0.8) ** 2) / 2).astype(np.float32)


@pytest.mark.parametrize("seed", range(30))
def test_follows_a_rolled_bent_line_past_a_ship_and_changing_colours(seed):
    rng = np.random.default_rng(seed)
    curve = rng.uniform([0.35, -0.25, -0.05], [0.5, 0.25, 0.2])
    ship = np.abs(U - rng.uniform(-0.6, 0.6)) < 0.25
    likelihood = ridge(powers(U) @ curve + 0.06 * ship, rng.uniform(0.6, 1, 40))
    trace = trace_line(likelihood, THUMBNAIL)
    assert trace.curve == pytest.approx(curve, abs=0.002)
    assert trace.u == pytest.approx(U[~ship])


def test_two_equal_lines_halve_the_agreement():
    trace = trace_line(ridge(0.3 + 0 * U, 0.5) + ridge(0.6 + 0 * U, 0.5), THUMBNAIL)
    assert trace.agreement == pytest.approx(0.5, abs=0.02)


def test_an_empty_map_has_no_line():
    assert trace_line(np.zeros((160, 40), np.float32), THUMBNAIL) is None


def test_mean_shift_finds_the_heavier_cluster():
    rng = np.random.default_rng(0)
    features = np.vstack([rng.normal(0, 0.03, (30, 7)), rng.normal(1, 0.03, (20, 7))])
    weights = np.repeat([0.3, 1], [30, 20])
    assert strongest_mode(features, weights) == pytest.approx(features[30:].mean(0))


@pytest.mark.parametrize("seed", range(10))
def test_the_lu_fit_is_weighted_least_squares(seed):
    y, weights = np.random.default_rng(seed).random((2, 40))
    expected = np.polyfit(U, y, 2, w=np.sqrt(weights))[::-1]
    assert fit_quadratic(powers(U), y, weights, stiffness=0) == pytest.approx(expected, abs=1e-7)
