"""From a needle's angle in each frame to a steady record."""

from dataclasses import replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.video.steady import Steadier

_STEP = 0.015  # Of the sweep, between two frames. The needle may be an identical neighbour's.
_NEAR_SEAM = 0.15  # Of the span.
_CLOSED_RAD, _COMPASS = 5.8, 360


class NeedlePath:
    def __init__(self, dial: DialSetup) -> None:
        self._dial, self._steadier = dial, Steadier()
        self._sweep_rad = 1.0
        self._came_from = 0
        """The half of the scale, 1 or -1, that the needle was last well inside; 0 after a leap."""

    def follows_on(self, angle_rad: float, now_s: float) -> bool:
        self._steadier.forget_before(now_s)
        last = self._steadier.last
        return last is not None and abs(self._place(angle_rad) - last) <= _STEP

    def is_leap(self, angle_rad: float, now_s: float) -> bool:
        self._steadier.forget_before(now_s)
        return self._steadier.is_surprise(self._place(angle_rad), now_s)

    def read(
        self,
        layout: Layout,
        box: Box,
        to_image: Array,
        angle_rad: float,
        sd_rad: float,
        now_s: float,
    ) -> GaugeReading:
        """Add a frame to the path. `to_image` is the 2x3 map from the layout's pixels."""
        self._steadier.forget_before(now_s)
        if self._steadier.last is None:
            self._came_from = 0
            self._sweep_rad = float(np.ptp(layout.graduation.ends_rad()))
        steady = self._steadier.update(self._place(angle_rad), now_s)
        if steady is None:
            self._came_from = 0
            return reading_of(self._dial, box, Status.OUTLIER)
        place, spread, sd = (self._sweep_rad * x for x in (steady.place, steady.spread, steady.sd))
        reading = layout.read(self._dial, box, to_image, place, float(np.hypot(sd_rad, sd)))
        if reading.value is None or layout.scale is None:
            return reading
        if overrun := self._overrun(reading.fraction or 0, layout.scale):
            return replace(
                reading, status=overrun, value=None, sd=None, fraction=None, other_scales=()
            )
        ends = [layout.scale.value_at(place + side * spread) if spread else 0.0 for side in (-1, 1)]
        return replace(reading, spread=abs(ends[1] - ends[0]) / 2)

    def _place(self, angle_rad: float) -> float:
        """The angle in sweeps of the scale, within half a turn of the one before."""
        last = (self._steadier.last or 0) * self._sweep_rad
        return float(last + signed(angle_rad - last)) / self._sweep_rad

    def _overrun(self, fraction: float, scale: Scale) -> Status | None:
        """On a full circle, a needle that creeps past one end looks to be just inside the other."""
        half = 1 if fraction > 0.5 else -1
        if min(fraction, 1 - fraction) > _NEAR_SEAM:
            self._came_from = half
        if self._came_from != -half or self._sweep_rad < _CLOSED_RAD or scale.span == _COMPASS:
            return None
        return Status.OVER_RANGE if self._came_from > 0 else Status.UNDER_RANGE
