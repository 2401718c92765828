"""Non-maximum suppression of an edge map."""

import cv2
import numpy as np

from helmsight.core.arrays import Array

_SLACK = 1.01  # A ridge that is two pixels wide keeps both.


def suppressed(strength: Array) -> Array:
    """float32. A pixel stays if it is at least as strong as its neighbours across the edge."""
    strength = cv2.GaussianBlur(strength.astype(np.float32), (3, 3), 0)
    smooth = cv2.GaussianBlur(strength, (9, 9), 2)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order, ksize=3) for order in ((2, 0), (0, 2), (1, 1)))
    # A ridge curves most across itself: down on its crest, and up on its flanks.
    bend = np.sign(xx + yy)
    angle = cv2.phase(bend * (xx - yy), bend * 2 * xy) / 2
    across, down = np.cos(angle), np.sin(angle)
    columns = np.arange(strength.shape[1], dtype=np.float32)
    rows = np.arange(len(strength), dtype=np.float32)[:, None]
    kept = np.ones(strength.shape, bool)
    for way in (1, -1):
        places = columns + way * across, rows + way * down
        beside = cv2.remap(strength, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        kept &= _SLACK * strength >= beside
    return np.asarray(strength * kept)
