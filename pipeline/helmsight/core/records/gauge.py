"""The record of an instrument on a panel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from helmsight.core.arrays import Array, Box, Point
from helmsight.core.canvas import Canvas
from helmsight.core.records.base import Measurement, Record, amount


def gauge_channel(name: str) -> str:
    return f"gauge {name}"


@dataclass(frozen=True)
class ScaleReading:
    value: float
    min: float
    max: float
    unit: str | None


@dataclass(frozen=True, kw_only=True)
class GaugeReading(Record):
    type: ClassVar[str] = "gauge"

    name: str | None = None
    dial: int | None = None
    """In video: a number that stays with a dial which was found unaided."""
    box: Box | None = None
    value: float | None = None
    sd: float | None = None
    spread: float | None = None
    """In video: the deviation of a vibrating needle about its value."""
    unit: str | None = None
    min: float | None = None
    max: float | None = None
    fraction: float | None = None
    other_scales: tuple[ScaleReading, ...] = ()
    pivot: Point | None = None
    tip: Point | None = None
    """Where the pointer crosses the scale."""
    drawing: Array | None = field(default=None, repr=False, compare=False)
    """The scale, for overlays: rows of x, y and the value marked there, or NaN."""

    @property
    def label(self) -> str | None:
        return self.name or (f"dial {self.dial}" if self.dial else None)

    @property
    def title(self) -> str | None:
        return self.label or (self.box and "[{:.0f},{:.0f},{:.0f},{:.0f}]".format(*self.box))

    def measurements(self) -> Sequence[Measurement]:
        """None where there is no instrument to follow, as for a picture with no dial in it."""
        if self.label is None:
            return ()
        ends = None if self.min is None or self.max is None else (self.min, self.max)
        channel = self.name and gauge_channel(self.name)
        return [
            self.measured(
                "gauge_value", self.value, self.unit, sd=self.sd, ends=ends, channel=channel
            )
        ]

    def tags(self) -> dict[str, str]:
        return {**super().tags(), "unit": self.unit or ""}

    def summary(self) -> str:
        if self.value is not None:
            own = f"{amount(self.value)} +/- {amount(self.sd or 0, self.unit, 2)}"
        elif self.fraction is not None:
            own = f"{self.status.words}, {self.fraction:.0%} of span"
        else:
            own = self.status.words
        return " ".join([own, *(f"({amount(x.value, x.unit)})" for x in self.other_scales)])

    def draw(self, canvas: Canvas) -> None:
        if self.box is None:
            return
        left, _, right, bottom = self.box
        canvas.outline(self.box, self.tone)
        if self.drawing is not None:
            canvas.scale(self.drawing, right - left)
        if self.pivot and self.tip:
            canvas.stroke(np.array([self.pivot, self.tip]), self.tone)
        canvas.text(" ".join(filter(None, [self.label, self.summary()])), (left, bottom), self.tone)
