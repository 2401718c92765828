"""MacuNet's input and outputs. Training and reading share these definitions."""

from enum import IntEnum

from helmsight.core.arrays import Array, Image
from helmsight.perception.panel.window import cut_box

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
    return cut_box(image, box, (size, size), MARGIN)
