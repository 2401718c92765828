"""What keeps a dial from being read."""

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.perception.gauge.face import Face
from helmsight.perception.gauge.maps import STRIDE

_RIDGE_HEAT, _LEAST_SEEN = 0.25, 0.7
_NEARBY = np.ones((5, 5), np.uint8)

_DARK_LEVEL = 25
_BURNT_LEVEL, _BURNT_SHARE = 250, 0.08
_BLANK_SPREAD = 8.0
_SHARPNESS = 0.1  # Fine detail against overall contrast.


def scale_is_hidden(ridge: Array, face: Face, first_rad: float, last_rad: float) -> bool:
    """Whether so much of the scale is out of sight that the true needle might be too."""
    cells = (face.pixels(np.linspace(first_rad, last_rad, 32)) + 0.5) / STRIDE
    columns, rows = np.clip(cells, 0, len(ridge) - 1).astype(int).T
    return bool((cv2.dilate(ridge, _NEARBY)[rows, columns] > _RIDGE_HEAT).mean() < _LEAST_SEEN)


def diagnose(crop: Image, symptom: str) -> str:
    """`too_dark`, `glare` or `blurred`; else the `symptom` itself."""
    border = len(crop) // 5
    grey = cv2.cvtColor(crop[border:-border, border:-border], cv2.COLOR_BGR2GRAY)
    typical, brightest = np.percentile(grey[::2, ::2], [25, 99])
    if brightest < _DARK_LEVEL:
        return "too_dark"
    if (grey > _BURNT_LEVEL).mean() > _BURNT_SHARE and typical < _BURNT_LEVEL - 5:
        return "glare"
    spread = grey.std()
    detail = cv2.Laplacian(cv2.GaussianBlur(grey, (5, 5), 0), cv2.CV_32F).std()
    return "blurred" if spread > _BLANK_SPREAD and detail < _SHARPNESS * spread else symptom
