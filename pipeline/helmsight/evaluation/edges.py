"""Scoring edge maps: against people's boundaries, and against known edges in noise."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from tqdm import tqdm

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.boundaries import Segmented, boundaries
from helmsight.evaluation.figures import Figures
from helmsight.evaluation.matching import Matcher, thinned

Detector = Callable[[Image], Array]
"""Gives strength that is already suppressed to its ridges."""

# Thresholds are those that keep these shares of all pixels, so that they suit any method's scale.
_DENSITIES = (
    np.array([0.03, 0.1, 0.25, 0.5, 0.8, 1.1, 1.4, 1.7, 2, 2.4, 2.9, 3.6, 4.6, 6.5, 10]) / 100
)
_BORDER_PX = 5
_STEP_LEVELS = 50
SIGNAL_TO_NOISE = (100, 20, 5, 1)
"""The square of a step's height over the noise's deviation."""


def with_noise(image: Image, deviation: float, seed: int) -> Image:
    noise = np.random.default_rng(seed).normal(0, deviation, (*image.shape[:2], 1))
    return np.asarray(np.clip(image + noise.round(), 0, 255), np.uint8)


def _faded(strength: Array) -> Array:
    """Nobody marks a picture's border, so the benchmark's suppression fades it."""
    down, across = (
        np.minimum(np.minimum(np.arange(side), np.arange(side)[::-1]) / _BORDER_PX, 1)
        for side in strength.shape
    )
    return np.asarray(strength * down[:, None] * across, np.float32)


def _thresholds(maps: Sequence[Array]) -> Array:
    levels = np.sort(np.concatenate([strength[strength > 0] for strength in maps] + [np.ones(1)]))
    kept = (_DENSITIES * sum(strength.size for strength in maps)).astype(int)
    return np.unique(levels[-np.clip(kept, 1, len(levels))])


def _counts(strength: Array, regions: Array, thresholds: Array) -> Array:
    """For each threshold: true pixels matched, all true ones, found ones matched, all found."""
    truths, rows = [thinned(marks) for marks in boundaries(regions)], []
    for threshold in thresholds:
        matcher = Matcher(thinned(strength >= threshold))
        matched = np.concatenate([matcher.matched(truth) for truth in truths])
        rows.append((len(matched), np.sum(truths), len(np.unique(matched)), matcher.count))
    return np.array(rows)


def _curve(counts: Array) -> tuple[Array, Array]:
    """Recall and precision."""
    recall, precision = (counts[..., n] / np.maximum(counts[..., n + 1], 1) for n in (0, 2))
    return recall, precision


def _f(recall: Array, precision: Array) -> Array:
    return np.asarray(2 * recall * precision / np.maximum(recall + precision, 1e-9))


def score_boundaries(detect: Detector, photos: Sequence[Segmented], noise: float = 0) -> Figures:
    """ODS, OIS and AP; and the fractional paper's five rates, at the threshold of the ODS."""
    images = (with_noise(x.image, noise, n) if noise else x.image for n, x in enumerate(photos))
    maps = [_faded(detect(image)) for image in images]
    thresholds, pairs = _thresholds(maps), zip(maps, photos, strict=True)
    progress = tqdm(pairs, total=len(maps), unit="image", leave=False, disable=None)
    counts = np.array([_counts(strength, x.regions, thresholds) for strength, x in progress])
    recall, precision = _curve(counts.sum(0))
    steps = np.arange(len(thresholds))
    between = np.linspace(0, steps[-1], 20 * len(steps))
    each_best = counts[np.arange(len(counts)), _f(*_curve(counts)).argmax(1)]
    order = np.argsort(recall)
    sampled = np.interp(np.arange(0, 1.001, 0.01), recall[order], precision[order], 0, 0)

    best = _f(recall, precision).argmax()
    _, _, right, found = counts[:, best].sum(0)
    marked = sum(own[0, 1] / len(x.regions) for own, x in zip(counts, photos, strict=True))
    false_alarms = (found - right) / (sum(strength.size for strength in maps) - marked)
    return {
        "ODS": float(
            _f(np.interp(between, steps, recall), np.interp(between, steps, precision)).max()
        ),
        "OIS": float(_f(*_curve(each_best.sum(0)))),
        "AP": float(0.01 * sampled.sum()),
        "FRR": float(1 - recall[best]),
        "FAR": float(false_alarms),
        "FR": float(1 - recall[best] + false_alarms),
        "TER": float(precision[best]),
        "FER": float(1 - precision[best]),
    }


def step_card() -> tuple[Image, Array]:
    """Shapes one step lighter than their ground, and their ideal edges."""
    shapes = np.zeros((256, 256), np.uint8)
    cv2.circle(shapes, (80, 84), 52, 1, -1)
    cv2.rectangle(shapes, (160, 36), (226, 130), 1, -1)
    cv2.fillConvexPoly(shapes, np.array([(36, 226), (120, 158), (222, 214)]), 1)
    # Moved by half a pixel, the steps are centred on the pixels that `boundaries` marks.
    grey = cv2.blur(100 + _STEP_LEVELS * shapes, (2, 2), anchor=(0, 0))
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), thinned(boundaries(shapes[None])[0])


def figure_of_merit(found: Array, ideal: Array, alpha: float) -> float:
    """Pratt's."""
    distances = cv2.distanceTransform((~ideal).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float((1 / (1 + alpha * distances[found] ** 2)).sum() / max(found.sum(), ideal.sum()))


def score_merit(detect: Detector) -> Figures:
    """At each level of noise, with the threshold that suits the method best."""
    card, ideal = step_card()
    figures: Figures = {}
    for ratio in SIGNAL_TO_NOISE:
        strength = _faded(detect(with_noise(card, _STEP_LEVELS / ratio**0.5, ratio)))
        lines = [thinned(strength >= threshold) for threshold in _thresholds([strength])]
        for alpha in (0.1, 0.9):
            best = max(figure_of_merit(found, ideal, alpha) for found in lines)
            figures[f"Pratt, SNR {ratio}, alpha {alpha}"] = best
    return figures
