"""16-bit pixels to 8 bits."""

from collections import deque

import cv2
import numpy as np

from helmsight.core.arrays import Array

_SETTLING_FRAMES = 25
_BRIGHT_PERCENTILE = 99.5  # Thin markings on a dark face cover more than the rest; defects do not.


class BitDepth:
    """How many of its 16 bits one camera uses. Those of 10 to 14 bits leave the top ones empty.

    A depth that has lasted never falls, so a dark frame stays dark. Hot pixels do not raise it,
    and a garbled frame raises it only for itself.
    """

    def __init__(self) -> None:
        self._settled = 8
        self._recent: deque[int] = deque(maxlen=_SETTLING_FRAMES)

    def narrowed(self, pixels: Array) -> Array:
        own = self._bits_in(pixels)
        self._recent.append(own)
        if len(self._recent) == _SETTLING_FRAMES:
            self._settled = max(self._settled, min(self._recent))
        bits = max(own, sorted(self._recent)[len(self._recent) // 2])
        return np.asarray(np.minimum(pixels >> (bits - 8), 255), np.uint8)

    def _bits_in(self, pixels: Array) -> int:
        """No fewer than have settled."""
        if not pixels.max() >> self._settled:
            return self._settled
        # A hot pixel of a Bayer mosaic spreads over 3x3.
        broad = cv2.medianBlur(np.ascontiguousarray(pixels), 5).max()
        common = np.percentile(pixels[::2, ::2], _BRIGHT_PERCENTILE, method="lower")
        return max(self._settled, int(max(broad, common)).bit_length())
