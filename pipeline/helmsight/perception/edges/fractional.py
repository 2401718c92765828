"""Zheng's sliding-threshold operator of fractional order.

The 3x3 Grunwald-Letnikov mask of order v, less the image, comes to
v / (1 - v) * |pixel - mean of its 8 neighbours|. The order is chosen by the local gradient.
"""

from typing import Literal

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

Variant = Literal["pixel", "published"]

BANDS = (10, 30, 50)
"""The greatest gradient, in grey levels, of each order but the last."""
ORDERS = (0.0, 0.3, 0.5, 0.8)
GAINS = tuple(order / (1 - order) for order in ORDERS)

_BAND_OF = np.searchsorted(BANDS, np.arange(256)).astype(np.uint8)
_GAIN_OF = np.resize(np.array(GAINS, np.float32), 256)
_TILE = 3


def fractional_edges(image: Image, variant: Variant = "pixel") -> Array:
    """float32 strength, on which 255 is a strong edge. It is not limited to that."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    padded = cv2.copyMakeBorder(grey, 1, _TILE, 1, _TILE, cv2.BORDER_REPLICATE)
    height, width = grey.shape
    if variant == "published":
        # One order for each 3x3 tile, from its centre. Gradients in different bands get the last.
        rows, columns = (slice(2, 2 + side, _TILE) for side in grey.shape)
        across, down = (
            cv2.LUT(
                cv2.absdiff(np.roll(padded, 1, axis), np.roll(padded, -1, axis))[rows, columns],
                _BAND_OF,
            )
            for axis in (1, 0)
        )
        tiles = np.where(across == down, across, np.uint8(len(BANDS)))
        gains = cv2.LUT(tiles, _GAIN_OF).repeat(_TILE, 0).repeat(_TILE, 1)[:height, :width]
    else:
        across = cv2.absdiff(padded[1 : height + 1, :width], padded[1 : height + 1, 2 : width + 2])
        down = cv2.absdiff(padded[:height, 1 : width + 1], padded[2 : height + 2, 1 : width + 1])
        gains = cv2.LUT(cv2.max(across, down), _GAIN_OF[_BAND_OF])
    nine = cv2.boxFilter(grey, cv2.CV_16U, (3, 3), normalize=False, borderType=cv2.BORDER_REPLICATE)
    away = cv2.absdiff(nine, grey * np.uint16(9))
    return cv2.multiply(away, gains, scale=1 / 8, dtype=cv2.CV_32F)
