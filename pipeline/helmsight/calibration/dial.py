"""What the operator says about a dial."""

import math
from dataclasses import dataclass

from helmsight.core.errors import ConfigError
from helmsight.core.results import Box


@dataclass(frozen=True)
class DialSetup:
    name: str | None = None
    box: Box | None = None
    """None means that the dial fills the picture."""
    min: float | None = None
    max: float | None = None
    unit: str | None = None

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
