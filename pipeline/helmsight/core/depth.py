"""16-bit pixels to 8 bits."""

import cv2
import numpy as np

from helmsight.core.arrays import Array

_BRIGHT_PERCENTILE = 99.5  # Thin markings on a dark face cover more than the rest; defects do not.


class BitDepth:
    """How many of its 16 bits one camera uses. Those of 10 to 14 bits leave the top ones empty.

    It never falls, so a dark frame stays dark. Hot pixels do not raise it: they saturate.
    """

    def __init__(self) -> None:
        self._bits = 8

    def narrowed(self, pixels: Array) -> Array:
        if pixels.max() >> self._bits:
            # A hot pixel of a Bayer mosaic spreads over 3x3.
            broad = cv2.medianBlur(np.ascontiguousarray(pixels), 5).max()
            common = np.percentile(pixels[::2, ::2], _BRIGHT_PERCENTILE, method="lower")
            self._bits = max(self._bits, int(max(broad, common)).bit_length())
        return np.asarray(np.minimum(pixels >> (self._bits - 8), 255), np.uint8)
