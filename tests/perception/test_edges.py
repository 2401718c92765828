import cv2
import numpy as np
import pytest

import helmsight
from helmsight.evaluation.edges import step_card
from helmsight.perception.edges.fractional import fractional_edges
from helmsight.perception.edges.iskelm import KernelMachine, measures, table_edges
from helmsight.perception.edges.thinning import suppressed

METHODS = ("net", "fractional", "iskelm")


@pytest.fixture(scope="module", params=METHODS)
def detector(request):
    with helmsight.EdgeDetector(request.param, backend="onnx") as opened:
        yield opened


def step(column, levels=(0, 100)):
    return np.dstack([np.tile(np.where(np.arange(12) < column, *levels), (9, 1))] * 3).astype("u1")


def test_a_step_of_100_gives_150_on_both_sides():
    assert fractional_edges(step(6))[4].tolist() == [0] * 5 + [150, 150] + [0] * 5


def test_as_published_a_step_on_a_tiles_border_vanishes():
    assert not fractional_edges(step(6), "published").any()
    assert fractional_edges(step(7), "published")[4, 6:8].tolist() == [150, 150]


@pytest.mark.parametrize(("height", "order"), [(10, 0), (11, 0.3), (30, 0.3), (50, 0.5), (51, 0.8)])
def test_the_operator_is_the_fractional_mask_less_the_image(height, order):
    image, mask = step(6, (0, height)), np.full((3, 3), -float(order))
    mask[1, 1] = 8
    grey = image[..., 0].astype(float)
    expected = np.abs(cv2.filter2D(grey, -1, mask / (8 - 8 * order)) - grey)
    assert fractional_edges(image) == pytest.approx(expected, abs=1e-3)


def test_the_measures_of_a_step():
    consistency, direction, structure = (plane[4] * 255 for plane in measures(step(6)))
    assert (consistency[5], direction[5], structure[5]) == pytest.approx((100, 100, 100), abs=0.01)
    assert max(consistency[0], structure[0]) == 0


def test_the_table_gives_the_kernel_machines_own_scores():
    rng = np.random.default_rng(0)
    image = cv2.GaussianBlur(rng.integers(0, 256, (30, 30, 3), np.uint8), (0, 0), 0.8)
    features = np.dstack(measures(image)).reshape(-1, 3)
    samples = rng.uniform(0, 0.3, (200, 3))
    machine = KernelMachine.fit(samples, (samples[:, 0] > 0.08).astype(float), 2, 1)
    kernel = np.exp(-0.5 * np.square((features[:, None] - samples) / machine.widths).sum(2))
    direct = np.clip(kernel @ machine.weights + 1, 0, 1)
    assert table_edges(machine.table, image).ravel() / 255 == pytest.approx(direct, abs=0.03)


def test_suppression_leaves_the_middle_of_a_ridge_at_any_angle():
    y, x = np.mgrid[-30:31, -30:31]
    for angle in np.random.default_rng(0).uniform(0, np.pi, 20):
        away = x * np.cos(angle) + y * np.sin(angle)
        kept = suppressed(200 * np.exp(-(away**2) / 12))[8:-8, 8:-8] > 5
        assert np.abs(away[8:-8, 8:-8][kept]).max() < 1
        assert kept.sum() >= 45


def test_edges_lie_on_the_shapes(detector):
    card, ideal = step_card()
    card = cv2.convertScaleAbs(card, alpha=2, beta=-150)
    thin = detector.detect(card, thin=True)
    strongest = thin >= np.sort(thin, None)[-ideal.sum() // 2]
    away = cv2.distanceTransform((~ideal).astype(np.uint8), cv2.DIST_L2, 3)[strongest]
    assert np.percentile(away, 95) <= 2
    assert np.count_nonzero(thin) < np.count_nonzero(detector.detect(card))


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (481, 321), (337, 497), (900, 1300)], ids=str)
def test_any_size_and_a_plain_picture_has_no_edges(detector, shape):
    strength = detector.detect(np.full((*shape, 3), 120, np.uint8))
    assert (strength.shape, strength.dtype) == (shape, np.uint8)
    assert strength.max() < 110


def test_tiles_leave_no_seam_in_a_long_edge():
    image = np.full((700, 1400, 3), 60, np.uint8)
    image[350:] = 190
    with helmsight.EdgeDetector(backend="onnx") as detector:
        strength = detector.detect(image)
    assert set(strength.argmax(0)) <= {348, 349, 350}
    assert strength.max(0).min() > 200
