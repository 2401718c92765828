"""Aliases for arrays, and for places in a picture. Docstrings give the shapes."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

Image = NDArray[Any]
"""uint8 (height, width, 3) in BGR order, as in OpenCV."""

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels."""

Point = tuple[float, float]
