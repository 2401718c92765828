"""From a dial's scales and its needle's angle to its record."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box
from helmsight.core.records.gauge import GaugeReading, ScaleReading
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.scale.graduation import Graduation, Scale
from helmsight.perception.gauge.scale.knots import Knot

_MOST_SD = 0.02  # Of the span.
_SURE_END = 0.3  # Heat.

# A needle this little past an end is on its stop pin, or within the reading's own error.
_PIN_SHARE = 0.03
_PAST_MAX_SHARE = 0.012

_MESSAGES = {
    Status.BOX_OUTSIDE: "The box reaches outside the picture. Correct it for this resolution.",
    Status.RANGE_MISMATCH: "The dial's numerals do not fit the min and max given. Check them.",
    Status.UNIT_MISMATCH: "No scale was read in the unit given. Check it, or give the range too.",
    Status.DIAL_MISMATCH: "This is not the dial that the dial file describes. Calibrate it again.",
    Status.WRONG_RESOLUTION: "The box was drawn on a picture of another shape. Draw it again.",
    Status.UNCLEAR_SCALE: (
        "The numerals do not agree on one scale. Give min and max, or a dial file."
    ),
    Status.AMBIGUOUS: (
        "The dial cannot be told from another. Give its box, or aim the camera as it was."
    ),
}


def reading_of(dial: DialSetup, box: Box | None, status: Status, **seen: Any) -> GaugeReading:
    """What the operator gave, and what was `seen`. With nothing seen, it has no value."""
    given = dial.min is not None and status == Status.UNCLEAR_SCALE
    seen = {"min": dial.min, "max": dial.max, "unit": dial.unit} | seen
    return GaugeReading(
        status=status,
        message=None if given else _MESSAGES.get(status),
        name=dial.name,
        box=box,
        **seen,
    )


@dataclass(frozen=True)
class Layout:
    """All of a dial but its needle. With no `scale`, `fault` says why."""

    face: Face
    ends: Ends
    scale: Scale | None = None
    others: tuple[Scale, ...] = ()
    fault: Status = Status.OK

    @cached_property
    def graduation(self) -> Graduation:
        """The scale's; without one, even and clockwise between the ends."""
        even = [Knot(0, 0, 0), Knot(self.ends.sweep, 1, 0)]
        return (
            self.scale.graduation if self.scale else Graduation(self.ends.start, even, True, 0, 0)
        )

    @cached_property
    def _drawing(self) -> Array:
        """Rows of x, y and the value marked there, or NaN."""
        graduation, scale = self.graduation, self.scale
        marks = {graduation.start + knot.position for knot in graduation.knots}
        angles = np.array(sorted({*marks, *np.linspace(*graduation.ends_rad(), 33)[1:-1]}))
        values = [scale.value_at(a) if scale and a in marks else np.nan for a in angles]
        return np.column_stack([self.face.pixels(angles), values])

    def read(
        self, dial: DialSetup, box: Box, to_image: Array, angle_rad: float, sd_rad: float
    ) -> GaugeReading:
        """`to_image` is the 2x3 map from the face's pixels to the picture's."""
        turn, shift = to_image[:, :2].T, to_image[:, 2]
        pivot, tip = (self.face.pixels(np.full(2, angle_rad), np.arange(2)) @ turn + shift).tolist()
        share, sd = self.graduation.share_at(angle_rad, sd_rad)
        scale, status = self.scale, self.fault
        within_ends = 0.03 < self.ends.share_at(angle_rad) < 0.97
        sure_ends = min(self.ends.first_heat, self.ends.last_heat) > _SURE_END
        on_scale = -_PIN_SHARE <= share <= 1 + _PAST_MAX_SHARE
        if scale and sd > _MOST_SD:
            status = Status.UNCLEAR_SCALE
        elif scale and not on_scale and dial.min is None and within_ends:
            # Ticks that run on past the numerals that were read belong to the range too.
            status = Status.UNCLEAR_SCALE
        elif scale and not on_scale:
            status = Status.UNDER_RANGE if share < 0 else Status.OVER_RANGE
        share = min(max(share, 0.0), 1.0)
        others = [(other, *other.graduation.share_at(angle_rad, sd_rad)) for other in self.others]
        known = {"min": scale.low, "max": scale.high, "unit": scale.unit} if scale else {}
        if scale and status == Status.OK:
            known |= {"value": scale.low + scale.span * share, "sd": sd * scale.span}
        drawing = self._drawing.copy()
        drawing[:, :2] = drawing[:, :2] @ turn + shift
        return reading_of(
            dial,
            box,
            status,
            pivot=tuple(pivot),
            tip=tuple(tip),
            fraction=share if on_scale and (status == Status.OK or sure_ends) else None,
            other_scales=tuple(
                ScaleReading(o.low + o.span * min(max(part, 0), 1), o.low, o.high, o.unit)
                for o, part, part_sd in others
                if -_PIN_SHARE <= part <= 1 + _PAST_MAX_SHARE and part_sd <= _MOST_SD
            ),
            drawing=drawing,
            **known,
        )
