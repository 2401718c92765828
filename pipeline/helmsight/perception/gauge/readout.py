"""From a dial's scales and its needle's angle to its record."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box
from helmsight.core.records.gauge import GaugeReading, ScaleReading
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.scale.graduation import Graduation, Scale
from helmsight.perception.gauge.scale.knots import Knot

_MOST_SD = 0.02  # Of the span.

# A needle this little past an end is on its stop pin, or within the reading's own error.
_PIN_SHARE = 0.03
_PAST_MAX_SHARE = 0.012
# Of the gap between the ends. A stop pin keeps a needle near the minimum, so one that is farther
# from it may have come the long way round.
_UNDER_REACH = 1 / 3
_SEAM_RAD = 0.04  # From where a full circle closes.
_WELL_WITHIN, _SAME_END = 0.03, 0.1  # Of the sweep.
EITHER_END = "The needle may be under the minimum or over the maximum. One picture cannot tell."

_MESSAGES = {
    Status.BOX_OUTSIDE: "The box reaches outside the picture. Correct it for this resolution.",
    Status.RANGE_MISMATCH: "The dial's numerals do not fit the min and max given. Check them.",
    Status.UNIT_MISMATCH: "No scale of this dial was read in the unit given. Check it.",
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
    seen["message"] = seen.get("message") or (None if given else _MESSAGES.get(status))
    return GaugeReading(status=status, name=dial.name, box=box, **seen)


@dataclass(frozen=True)
class Layout:
    """All of a dial but its needle. With no `scale`, `fault` says why."""

    face: Face
    ends: Ends
    scale: Scale | None = None
    others: tuple[Scale, ...] = ()
    fault: Status = Status.OK
    message: str | None = None
    is_unit_read: bool = False
    """Whether the dial itself shows the scale's unit."""
    unvalued: Graduation | None = None
    """Of a scale whose direction is known, but not its multiplier."""

    @cached_property
    def graduation(self) -> Graduation:
        """The scale's; without one, even and clockwise between the ends."""
        even = Graduation(self.ends.start, [Knot(0, 0, 0), Knot(self.ends.sweep, 1, 0)], True, 0, 0)
        return self.scale.graduation if self.scale else self.unvalued or even

    @cached_property
    def gap(self) -> float:
        """Between the ends, in sweeps."""
        first, last = self.graduation.ends_rad()
        return TURN / (last - first) - 1

    @property
    def is_closed(self) -> bool:
        return self.gap < _SEAM_RAD / TURN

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
        scale = self.scale
        status = self._status(dial, angle_rad, share, sd) if scale else self.fault
        has_fraction = status == Status.OK or (self.unvalued and _is_on_scale(share))
        share = min(max(share, 0.0), 1.0)
        others = [(other, *other.graduation.share_at(angle_rad, sd_rad)) for other in self.others]
        known = {"min": scale.low, "max": scale.high, "unit": scale.unit} if scale else {}
        if scale and status == Status.OK:
            below, value, above = (scale.value_of(share + side * sd) for side in (-1, 0, 1))
            known |= {"value": value, "sd": (above - below) / 2}
        drawing = self._drawing.copy()
        drawing[:, :2] = drawing[:, :2] @ turn + shift
        return reading_of(
            dial,
            box,
            status,
            pivot=tuple(pivot),
            tip=tuple(tip),
            message=EITHER_END if status == Status.AMBIGUOUS else self.message,
            fraction=share if has_fraction else None,
            other_scales=tuple(
                ScaleReading(o.value_of(min(max(part, 0), 1)), o.low, o.high, o.unit)
                for o, part, part_sd in others
                if _is_on_scale(part) and part_sd <= _MOST_SD
            ),
            drawing=drawing,
            **known,
        )

    def _status(self, dial: DialSetup, angle_rad: float, share: float, sd: float) -> Status:
        if self.is_closed and min(abs(share), abs(1 - share)) < _SEAM_RAD / TURN:
            return Status.AMBIGUOUS
        if sd > _MOST_SD:
            return Status.UNCLEAR_SCALE
        if _is_on_scale(share):
            return Status.OK
        # Ticks that run on past the numerals that were read belong to the range too.
        seen = self.ends.share_at(angle_rad)
        miss = abs(share - (seen if self.graduation.clockwise else 1 - seen))
        if dial.min is None and (_WELL_WITHIN < seen < 1 - _WELL_WITHIN or miss > _SAME_END):
            return Status.UNCLEAR_SCALE
        if share > 0:
            return Status.OVER_RANGE
        return Status.UNDER_RANGE if -share < _UNDER_REACH * self.gap else Status.AMBIGUOUS


def _is_on_scale(share: float) -> bool:
    return -_PIN_SHARE <= share <= 1 + _PAST_MAX_SHARE
