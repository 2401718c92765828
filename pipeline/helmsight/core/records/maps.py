"""Records that come with a map of the whole picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from helmsight.core.arrays import Array, Box, Image
from helmsight.core.canvas import Canvas, Tone
from helmsight.core.records.base import MapRecord, Measurement

OBSTACLE, WATER, SKY = 0, 1, 2
UNKNOWN = 255
"""In a labelled mask."""

_CLASS_COLOURS = np.resize(
    np.array([(40, 150, 250), (200, 90, 20), (240, 220, 190)], np.uint8), (256, 3)
)


@dataclass(frozen=True, kw_only=True)
class Edges(MapRecord):
    type: ClassVar[str] = "edges"

    strong: float | None = None
    """The share of pixels at half strength or more."""

    @classmethod
    def of(cls, strength: Array) -> "Edges":
        return cls(map=strength, strong=float((strength > 127).mean()))

    def measurements(self) -> Sequence[Measurement]:
        return [self.measured("strong_edge_share", self.strong)]

    def summary(self) -> str:
        return self.status.words if self.strong is None else f"{self.strong:.1%} strong edges"


@dataclass(frozen=True)
class Obstacle:
    box: Box
    bearing_deg: float | None
    """Of its middle, clockwise from the bow."""
    width_deg: float | None
    breaks_sea_line: bool


@dataclass(frozen=True, kw_only=True)
class Scene(MapRecord):
    """Its map holds `OBSTACLE`, `WATER` and `SKY`."""

    type: ClassVar[str] = "scene"

    water: float | None = None
    sky: float | None = None
    """Shares of the picture."""
    obstacles: tuple[Obstacle, ...] = ()

    def measurements(self) -> Sequence[Measurement]:
        return [
            self.measured("water_share", self.water, ends=(0, 1)),
            self.measured("sky_share", self.sky, ends=(0, 1)),
            self.measured("obstacles", None if self.water is None else len(self.obstacles)),
        ]

    def summary(self) -> str:
        if self.water is None:
            return self.status.words
        bearings = [f"{x.bearing_deg:+.0f}" for x in self.obstacles if x.bearing_deg is not None]
        places = f" at {', '.join(bearings)} deg" if bearings else ""
        return f"{self.water:.0%} water, obstacles: {len(self.obstacles)}{places}"

    def map_picture(self) -> Image | None:
        return None if self.map is None else _CLASS_COLOURS[self.map]

    def draw(self, canvas: Canvas) -> None:
        if (colours := self.map_picture()) is not None:
            canvas.tint(colours)
        for obstacle in self.obstacles:
            canvas.outline(obstacle.box, Tone.CAUTION)
            if obstacle.bearing_deg is not None:
                corner = obstacle.box[0], obstacle.box[3]
                canvas.text(f"{obstacle.bearing_deg:+.1f} deg", corner, Tone.CAUTION, 0.8)
