"""What a record may draw on its picture."""

from enum import Enum, auto
from typing import Protocol

from helmsight.core.arrays import Array, Box, Image, Point


class Tone(Enum):
    GOOD = auto()
    CAUTION = auto()
    BAD = auto()


class Canvas(Protocol):
    """Places are in the picture's own pixels."""

    width: int

    def stroke(self, points: Array, tone: Tone) -> None: ...

    def outline(self, box: Box, tone: Tone) -> None: ...

    def text(self, text: str, corner: Point, tone: Tone, size: float = 1.0) -> None: ...

    def scale(self, marks: Array, width_px: float) -> None:
        """Rows of x, y and the value marked there, or NaN, on an instrument of that width."""

    def tint(self, colours: Image) -> None:
        """Over the whole picture, whatever the size of `colours`."""
