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

WORD_INSET = 0.45
"""In heights of the word. It keeps neighbouring words apart."""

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
    WORD = 7
    """The middle line of any other Latin text, stopping `WORD_INSET` short of each end."""


def stretch_box(image: Image, box: tuple[float, ...], size: int) -> tuple[Image, Array]:
    """The box with its margin as a square picture, and the 2x3 map from that back to the image."""
    extent = np.subtract(box[2:], box[:2])
    scale = extent * (1 + 2 * MARGIN) / size
    origin = box[:2] - MARGIN * extent + scale / 2 - 0.5
    to_image = np.column_stack([np.diag(scale), origin])
    return resample(image, to_image, size), to_image


def resample(image: Image, to_image: Array, size: int) -> Image:
    """The square picture whose pixels lie in the image where the 2x3 map puts them."""
    reach = to_image @ [[-2, size + 1, -2, size + 1], [-2, -2, size + 1, size + 1], [1, 1, 1, 1]]
    limit = np.array(image.shape[1::-1])
    corner = np.clip(reach.min(1) - 1, 0, limit - 1).astype(int)
    far = np.clip(reach.max(1) + 2, corner + 1, limit).astype(int)
    region = image[corner[1] : far[1], corner[0] : far[0]]
    axes, start = to_image[:, :2], to_image[:, 2] - corner
    # Thin ticks alias unless the picture is halved down to near the wanted size first.
    while np.hypot(*axes).min() > 1.7 and min(region.shape[:2]) > 1:
        region = cv2.resize(region, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        axes, start = axes / 2, (start - 0.5) / 2
    return cv2.warpAffine(
        region,
        np.column_stack([axes, start]),
        (size, size),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
