"""What keeps a dial from being read."""

import cv2
import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.status import Status

_DARK_LEVEL = 25
_BURNT_LEVEL, _BURNT_SHARE = 250, 0.08
_BLANK_SPREAD = 8.0
_SHARPNESS = 0.1  # Fine detail against overall contrast.


def diagnose(crop: Image, symptom: Status) -> Status:
    """`too_dark`, `glare` or `blurred`; else the `symptom` itself."""
    border = len(crop) // 5
    grey = cv2.cvtColor(crop[border:-border, border:-border], cv2.COLOR_BGR2GRAY)
    typical, brightest = np.percentile(grey[::2, ::2], [25, 99])
    if brightest < _DARK_LEVEL:
        return Status.TOO_DARK
    if (grey > _BURNT_LEVEL).mean() > _BURNT_SHARE and typical < _BURNT_LEVEL - 5:
        return Status.GLARE
    spread = grey.std()
    detail = cv2.Laplacian(cv2.GaussianBlur(grey, (5, 5), 0), cv2.CV_32F).std()
    return Status.BLURRED if spread > _BLANK_SPREAD and detail < _SHARPNESS * spread else symptom
