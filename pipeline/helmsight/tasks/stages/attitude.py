"""The vessel's one attitude, and its cross-check against other sensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from helmsight.core.records.attitude import Attitude, Drift, SeaLine
from helmsight.core.records.base import Record
from helmsight.core.records.notices import Alarm
from helmsight.core.samples import AttitudeSample, Sample, Tick
from helmsight.core.status import Status
from helmsight.perception.sealine.drift import Series, drift
from helmsight.perception.sealine.fusion import Fusion
from helmsight.tasks.stages.stage import Stage

_DRIFT_CLEARS = 0.75  # Of the limit.


class AttitudeFusion(Stage):
    makes = (Attitude,)

    def __init__(self) -> None:
        self._fusion = Fusion()

    def on_record(self, record: Record, clock_s: float) -> Sequence[Record]:
        attitude = self._fusion.update(record, clock_s) if isinstance(record, SeaLine) else None
        return [attitude] if attitude else ()


class CrossCheck(Stage):
    """Gives each sensor's drift on the whole seconds of `time_s`, which a replay meets again."""

    makes = (Drift, Alarm)

    def __init__(self, limits_deg: Mapping[str, float]) -> None:
        """By the `source` of the samples that are to be checked."""
        self._limits_deg = limits_deg
        self._own, self._heard = Series(), {sensor: Series() for sensor in limits_deg}
        self._drifting: set[str] = set()
        self._second: int | None = None

    def on_record(self, record: Record, clock_s: float) -> Sequence[Record]:
        if self._heard and isinstance(record, Attitude) and record.status == Status.OK:
            self._own.add(clock_s, record.roll_deg, record.pitch_deg)
        return ()

    def on_sample(self, sample: Sample) -> Sequence[Record]:
        if isinstance(sample, AttitudeSample) and sample.source in self._heard:
            self._heard[sample.source].add(sample.clock_s, sample.roll_deg, sample.pitch_deg)
        return ()

    def on_tick(self, tick: Tick) -> Sequence[Record]:
        second = math.floor(tick.time_s)
        if second == self._second:
            return ()
        self._second, clock_s = second, tick.clock_s - (tick.time_s - second)
        records: list[Record] = []
        for sensor, heard in self._heard.items():
            if found := drift(self._own, heard, clock_s):
                found = replace(found, source=sensor, time_s=float(second))
                records += [found, *self._alarms(found, sensor)]
        return records

    def _alarms(self, found: Drift, sensor: str) -> list[Alarm]:
        worst = max(found.roll_deg or 0.0, found.pitch_deg or 0.0, key=abs)
        before, limit_deg = sensor in self._drifting, self._limits_deg[sensor]
        if before == (abs(worst) > limit_deg * (_DRIFT_CLEARS if before else 1)):
            return []
        self._drifting ^= {sensor}
        alarm = Alarm(name=sensor, alarm="drift", active=not before, value=worst, limit=limit_deg)
        return [replace(alarm, source=sensor, time_s=found.time_s, unit="deg")]
