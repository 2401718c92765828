"""From a needle's angle in each frame to a steady record."""

import math
from dataclasses import replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.gauge.video.overrun import Overrun
from helmsight.perception.gauge.video.steady import Steadier

_STEP = 0.015  # Of the sweep, between two frames. The needle may be an identical neighbour's.


class NeedlePath:
    def __init__(self, dial: DialSetup) -> None:
        self._dial, self._steadier, self._overrun = dial, Steadier(), Overrun()
        self._sweep_rad = 1.0

    def forget_readings(self) -> None:
        self._steadier = Steadier()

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
            self._sweep_rad = float(np.ptp(layout.graduation.ends_rad()))
        steady = self._steadier.update(self._place(angle_rad), now_s)
        if steady is None:
            return reading_of(self._dial, box, Status.OUTLIER)
        place, spread, sd = (self._sweep_rad * x for x in (steady.place, steady.spread, steady.sd))
        assert layout.scale is not None
        reading = layout.read(self._dial, box, to_image, place, math.hypot(sd_rad, sd))
        reading = self._overrun.applied(reading, layout.scale, place)
        if reading.value is None:
            return reading
        ends = [layout.scale.value_at(place + side * spread) if spread else 0.0 for side in (-1, 1)]
        return replace(reading, spread=abs(ends[1] - ends[0]) / 2)

    def _place(self, angle_rad: float) -> float:
        """The angle in sweeps of the scale, within half a turn of the one before."""
        last = (self._steadier.last or 0) * self._sweep_rad
        return (last + math.remainder(angle_rad - last, math.tau)) / self._sweep_rad
