"""Matching two views of one thing, whatever the light."""

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

_FAINT = 6.0  # Grey levels of local contrast that are not raised to the full range.
_ALIKE = 24.0  # Mean difference between two patches of `detail`.
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)


def detail(image: Image) -> Array:
    """uint8 fine structure, of even contrast about 128."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3), 0)
    fine = cv2.subtract(grey, cv2.blur(grey, (11, 11)), dtype=cv2.CV_32F)
    contrast = cv2.blur(np.abs(fine), (15, 15)) + _FAINT
    return cv2.convertScaleAbs(np.clip(fine / contrast, -2, 2), alpha=60, beta=128)


def corners(picture: Array, most: int, mask: Array | None = None) -> Array:
    """Points (count, 2) that can be found again."""
    found = cv2.goodFeaturesToTrack(picture, most, 0.08, 6, mask=mask, blockSize=5)
    return np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def match(picture: Array, points: Array, other: Array) -> tuple[Array | None, Array]:
    """The small 2x3 motion that takes the points into `other`, and which points it explains."""
    explained = np.zeros(len(points), bool)
    if len(points) < 4:
        return None, explained
    moved, found, error = cv2.calcOpticalFlowPyrLK(
        picture, other, points, np.empty_like(points), None, None, (13, 13), 2, _STOP
    )
    alike = np.flatnonzero((found.ravel() > 0) & (error.ravel() < _ALIKE))
    if len(alike) < 4:
        return None, explained
    motion, inliers = cv2.estimateAffine2D(points[alike], moved[alike], None, cv2.RANSAC, 1.2, 100)
    if motion is None or np.abs(motion[:, :2] - np.eye(2)).max() > 0.3:
        return None, explained
    explained[alike] = inliers.ravel()
    return motion, explained


def likeness(one: Array, other: Array) -> float:
    """The correlation of two arrays of `detail`."""
    a, b = (part.ravel() - np.float32(128) for part in (one, other))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) + 1))


def then(first: Array, second: Array) -> Array:
    """One 2x3 map followed by another."""
    both: Array = second[:, :2] @ first
    both[:, 2] += second[:, 2]
    return both


def rescaled(motion: Array, zoom: float) -> Array:
    """The same motion between pictures `zoom` times as large."""
    return np.column_stack([motion[:, :2], motion[:, 2] * zoom])
