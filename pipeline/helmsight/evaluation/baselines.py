"""The classical sea-line detectors that Helmsight is measured against."""

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.records.attitude import SeaLine
from helmsight.core.status import Status

_WIDTH = 640


def _prepared(image: Image) -> Array:
    if image.shape[1] > _WIDTH:
        size = (_WIDTH, round(image.shape[0] * _WIDTH / image.shape[1]))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 0)


def _result(intercept: float, slope: float, scale: float) -> SeaLine:
    """A line found in a picture `scale` times smaller than the source."""
    shift = (scale - 1) / 2
    return SeaLine(curve=(float(intercept * scale + shift * (1 - slope)), float(slope), 0.0))


def canny_hough(image: Image) -> SeaLine:
    """The strongest straight edge within 30 degrees of level."""
    grey = _prepared(image)
    lines = cv2.HoughLines(
        cv2.Canny(grey, 20, 60),
        rho=1,
        theta=np.radians(0.25),
        threshold=grey.shape[1] // 8,
        min_theta=np.radians(60),
        max_theta=np.radians(120),
    )
    if lines is None or len(lines) == 0:
        return SeaLine(status=Status.NO_LINE)
    rho, theta = lines.reshape(-1, 2)[0]
    return _result(rho / np.sin(theta), -1 / np.tan(theta), image.shape[1] / grey.shape[1])


def gradient_ransac(image: Image) -> SeaLine:
    """A line through the strongest vertical gradient of each column, if a fifth of them agree."""
    grey = _prepared(image)
    y = np.abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1)).argmax(0)
    x = np.arange(len(y))
    rng = np.random.default_rng(0)
    left, right = (
        rng.integers(0, len(x) // 2, (2, 200, 1)) + np.array([0, len(x) // 2])[:, None, None]
    )
    slopes = (y[right] - y[left]) / (right - left)
    near = np.abs(y[left] + slopes * (x - left) - y) < 2
    best = near[near.sum(1).argmax()]
    if best.mean() < 0.2:
        return SeaLine(status=Status.NO_LINE)
    slope, intercept = np.polyfit(x[best], y[best], 1)
    return _result(intercept, slope, image.shape[1] / grey.shape[1])
