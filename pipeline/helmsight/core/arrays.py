"""Array aliases. Docstrings give the shapes."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

Image = NDArray[Any]
"""uint8 (height, width, 3) in BGR order, as in OpenCV."""
