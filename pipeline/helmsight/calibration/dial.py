"""What the operator says about a dial."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from helmsight.core.arrays import Box
from helmsight.core.errors import ConfigError
from helmsight.core.frames import zoom_between


class Landmark(NamedTuple):
    """Angles run clockwise from the picture's up, on the face as seen square-on."""

    name: str
    angle_rad: float


@dataclass(frozen=True)
class MarkTable:
    marks: tuple[tuple[float, float], ...]
    """Angles in radians, and their values."""
    landmarks: tuple[Landmark, ...] = ()
    """What was seen when the angles were measured, to tell how far the picture has turned since."""

    def __post_init__(self) -> None:
        marks = sorted(self.marks)
        if len(marks) < 2:
            raise ConfigError("Fewer than two marks have a value. Give at least the scale's ends.")
        steps = [(b[0] - a[0]) * (b[1] - a[1]) for a, b in pairwise(marks)]
        if min(steps) * max(steps) <= 0 or marks[-1][0] - marks[0][0] > 2 * math.pi + 0.01:
            raise ConfigError(
                "The marks' values must all rise or all fall with their angles, within one turn. "
                "Count on past 180 degrees where the scale does."
            )


@dataclass(frozen=True)
class DialSetup:
    """Whatever is None is taken from the picture."""

    name: str | None = None
    box: Box | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    image_size: tuple[int, int] | None = None
    """Of the picture that the box was drawn on."""
    table: MarkTable | None = None

    def __post_init__(self) -> None:
        if (self.min is None) != (self.max is None):
            raise ConfigError("Only one end of the scale is given. Give both min and max.")
        ends = None if self.min is None or self.max is None else (self.min, self.max)
        if ends and not -math.inf < ends[0] < ends[1] < math.inf:
            raise ConfigError(
                f"The scale runs from {self.min:g} to {self.max:g}. Give a min below the max, "
                "on an anticlockwise dial too."
            )
        box = self.box
        if box is not None and not (
            len(box) == 4 and all(map(math.isfinite, box)) and box[0] < box[2] and box[1] < box[3]
        ):
            raise ConfigError(
                f"The box {list(box)} has no area. Give its left, top, right and bottom in pixels."
            )

    def box_at(self, size: tuple[int, int]) -> Box | None:
        """The box in a picture of this size; None if that has another shape."""
        zoom = zoom_between(self.image_size or size, size)
        if self.box is None or zoom is None:
            return None
        left, top, right, bottom = (zoom * side for side in self.box)
        return left, top, right, bottom
