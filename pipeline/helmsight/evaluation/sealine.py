"""Scoring sea-lines against labels."""

from collections.abc import Callable, Sequence

import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.records.attitude import SeaLine
from helmsight.evaluation.datasets import SeaLabel
from helmsight.evaluation.figures import Figures, share

Detector = Callable[[Image], SeaLine]

REFERENCE_HEIGHT = 224


def deviation(line: SeaLine, label: SeaLabel, height: int) -> float:
    """Mean vertical distance over the labelled columns, in pixels of a 224-high image."""
    if line.curve is None:
        return np.inf
    x, y = np.array(label.points).T
    return float(np.abs(np.polyval(line.curve[::-1], x) - y).mean() * REFERENCE_HEIGHT / height)


def score_lines(detector: Detector, labels: Sequence[SeaLabel]) -> Figures:
    """Lines are scored on human labels alone: the model-labelled ones favour edge detectors."""
    deviations, claimed = [], []
    called_horizon: dict[str, list[bool]] = {"shore": [], "horizon": []}
    for label in labels:
        if label.kind == "none":
            claimed.append(detector(label.read()).curve is not None)
        elif label.points and label.labeller == "human":
            image = label.read()
            line = detector(image)
            deviations.append(deviation(line, label, len(image)))
            called_horizon.get(label.kind, []).append(line.kind == "horizon")
    found = np.array(deviations)
    return {
        "within_2_px": share(found <= 2),
        "within_5_px": share(found <= 5),
        "answered_over_10_px": share(np.isfinite(found) & (found > 10)),
        "claimed_on_no_line": share(claimed),
        "shore_called_horizon": share(called_horizon["shore"]),
        "horizon_called_horizon": share(called_horizon["horizon"]),
    }
