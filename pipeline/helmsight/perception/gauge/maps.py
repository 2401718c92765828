"""MacuNet's input and outputs. Training and reading share these definitions."""

from dataclasses import dataclass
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
    window = Window.of(image, to_image, size)
    return window.square(window.pixels(image))


@dataclass(frozen=True)
class Window:
    """The part of a picture that a square of `size` is drawn from."""

    rows: slice
    columns: slice
    halvings: int
    """Thin ticks alias unless the picture is halved down to near the wanted size first."""
    to_pixels: Array
    """The 2x3 map from the square to the window's `pixels`."""
    size: int

    @classmethod
    def of(cls, image: Image, to_image: Array, size: int) -> "Window":
        spans = []
        for (across, down, start), limit in zip(to_image.tolist(), image.shape[1::-1], strict=True):
            reach = [start + across * x + down * y for x in (-2, size + 1) for y in (-2, size + 1)]
            first = int(min(max(min(reach) - 1, 0), limit - 1))
            spans.append(slice(first, int(min(max(max(reach) + 2, first + 1), limit))))
        to_pixels, halvings = to_image.copy(), 0
        to_pixels[:, 2] -= spans[0].start, spans[1].start
        least_px = min(span.stop - span.start for span in spans)
        while min(np.hypot(*to_pixels[:, :2])) > 1.7 and least_px >> halvings > 1:
            to_pixels, halvings = (to_pixels - (0, 0, 0.5)) / 2, halvings + 1
        return cls(spans[1], spans[0], halvings, to_pixels, size)

    def pixels(self, image: Image) -> Image:
        region = image[self.rows, self.columns]
        for _ in range(self.halvings):
            region = cv2.resize(region, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return region

    def square(self, pixels: Image) -> Image:
        return cv2.warpAffine(
            pixels,
            self.to_pixels,
            (self.size, self.size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
