"""MacuNet's input and outputs. Training and reading share these definitions."""

from enum import IntEnum

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

MARGIN = 0.05
"""The net sees the dial's box grown by this share on each side, stretched square."""

STRIDE = 4
"""Input pixels to one cell of a heat map."""

NUMERAL_UNIT_PX = 16
"""A numeral's size is given as the logarithm of its multiple of this."""

TICK, POINTER = 1, 2
"""Classes in a mask; 0 is the background."""


class Heat(IntEnum):
    PIVOT = 0
    FIRST = 1
    """The end of the outer scale that comes first going clockwise, be it minimum or maximum."""
    LAST = 2
    TIP = 3
    """Where the pointer's axis crosses the outer scale."""
    RIDGE = 4
    MAJOR = 5
    NUMERAL = 6


def stretch_box(image: Image, box: tuple[float, ...], size: int) -> tuple[Image, Array]:
    """The box with its margin as a square picture, and the 2x3 map from that back to the image."""
    extent = np.subtract(box[2:], box[:2])
    scale = extent * (1 + 2 * MARGIN) / size
    origin = box[:2] - MARGIN * extent + scale / 2 - 0.5
    left, top = np.maximum(origin - scale - 1, 0).astype(int)
    right, bottom = np.ceil(origin + scale * size + 1).astype(int)
    region = image[top:bottom, left:right]
    step, start = scale, origin - (left, top)
    # Thin ticks alias unless the picture is halved down to near the net's size first.
    while step.min() > 1.7:
        region = cv2.resize(region, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        step, start = step / 2, (start - 0.5) / 2
    crop = cv2.warpAffine(
        region,
        np.column_stack([np.diag(step), start]),
        (size, size),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return crop, np.column_stack([np.diag(scale), origin])
