"""Which end of its scale a needle has passed, from the way that it went."""

import math
from dataclasses import replace

from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import PAST_END, Status
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.readout import EITHER_END
from helmsight.perception.gauge.scale.graduation import Scale

_CREEP_RAD = 0.35  # A step this short went the short way round. A drop from end to end is longer.
_EITHER_WAY_RAD = 1.25  # One up to this long may have gone either way.
_CLOSED_RAD, _COMPASS = 5.8, 360  # The sweep of a full circle, and the span that wraps.
_FARTHEST = 0.15  # Of the sweep. No movement lets a needle go on round this far into an open scale.
_AT_END = 0.03  # Of the sweep: on the stop pin, or within the error of where the end is.


class Overrun:
    """It is kept through hidden spells and relearning."""

    def __init__(self) -> None:
        self._last_rad: float | None = None
        """Clockwise from the middle of the scale, counting on past half a turn."""
        self._is_past = False

    def applied(self, reading: GaugeReading, scale: Scale, angle_rad: float) -> GaugeReading:
        first, last = scale.graduation.ends_rad()
        half, is_closed = (last - first) / 2, last - first > _CLOSED_RAD
        plain = float(signed(angle_rad - first - half))
        if self._last_rad is None:
            # A needle that is first seen under the minimum may have come the long way round.
            is_at_seam = is_closed and abs(plain) > half * (1 - 2 * _AT_END)
            if is_at_seam or (reading.value is None and reading.status != Status.OVER_RANGE):
                return reading
        before = plain if self._last_rad is None else self._last_rad
        step = math.remainder(plain - before, math.tau)
        along, is_off = before + step, abs(plain) > half * (1 + 2 * _AT_END)
        is_round = abs(along - plain) > math.pi
        farthest = half + math.pi if is_closed else math.tau - half * (1 - 2 * _FARTHEST)
        if is_round and ((is_closed and scale.span == _COMPASS) or abs(along) > farthest):
            along, is_round = plain, False
        elif is_round and abs(step) > _CREEP_RAD:
            if abs(step) > _EITHER_WAY_RAD or not (is_closed or is_off):
                along, is_round = plain, False
            elif not self._is_past:
                return replace(_without_value(reading, Status.AMBIGUOUS), message=EITHER_END)
        is_clearly_off = abs(along) > half * (1 + 2 * _AT_END)
        if is_round or (self._is_past and is_clearly_off):
            is_over = (along > 0) == scale.graduation.clockwise
            reading = _without_value(reading, Status.OVER_RANGE if is_over else Status.UNDER_RANGE)
        self._last_rad, self._is_past = along, is_clearly_off and reading.status in PAST_END
        return reading


def _without_value(reading: GaugeReading, status: Status) -> GaugeReading:
    return replace(
        reading, status=status, message=None, value=None, sd=None, fraction=None, other_scales=()
    )
