"""Scoring class masks."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.core.records.maps import UNKNOWN
from helmsight.evaluation.datasets import SeaLabel
from helmsight.evaluation.figures import Figures

_NEAR_PX = (2, 5)
_NAMES = ("obstacle", "water", "sky")


def class_ious(truth: Array, found: Array, classes: int) -> tuple[Array, Array]:
    """For each class, the pixels that both give it, and those that either does."""
    both = np.bincount(truth[truth == found], minlength=classes)
    return both, np.bincount(truth, minlength=classes) + np.bincount(
        found, minlength=classes
    ) - both


def score_scenes(label: Callable[[Image], Array | None], labels: Sequence[SeaLabel]) -> Figures:
    """Over all pixels of the masks that give every class. Water-only masks are left out."""
    overlaps, near = np.zeros((2, UNKNOWN)), np.zeros((len(_NEAR_PX), 2))
    for labelled in labels:
        truth = None if labelled.water_only else labelled.read_mask()
        found = None if truth is None else label(labelled.read())
        if truth is None or found is None:
            continue
        if truth.shape != found.shape:
            raise InputError(f"{labelled.mask} is not the size of {labelled.image}.")
        known = truth != UNKNOWN
        overlaps += class_ious(truth[known], found[known], UNKNOWN)
        # Unknown pixels are often left along a boundary, which then lies between two known ones.
        highest, lowest = np.where(known, truth, 0), truth
        for row, reach in zip(near, _NEAR_PX, strict=True):
            window = np.ones((2 * reach + 1,) * 2, np.uint8)
            band = known & (cv2.dilate(highest, window) != cv2.erode(lowest, window))
            row += (truth == found)[band].sum(), band.sum()
    present = np.flatnonzero(overlaps[1])
    if not len(present):
        raise InputError("No image has a mask of every class. See docs/training.md.")
    ious = overlaps[0, present] / overlaps[1, present]
    names = [_NAMES[n] if present.max() < len(_NAMES) else f"class_{n}" for n in present]
    return {
        "mean_iou": float(ious.mean()),
        **{f"{name}_iou": float(iou) for name, iou in zip(names, ious, strict=True)},
        **{
            f"accuracy_within_{reach}_px_of_edge": float(right / count) if count else None
            for reach, (right, count) in zip(_NEAR_PX, near, strict=True)
        },
    }
