"""A value's alarms: past a limit, or unreadable for too long."""

import math
from collections.abc import Iterable, Iterator, Sequence

from helmsight.calibration.limits import Limits
from helmsight.core.frames import LONGEST_STEP_S
from helmsight.core.records.base import Channel, Measurement, Record
from helmsight.core.records.notices import Alarm
from helmsight.core.samples import Tick
from helmsight.core.status import PAST_END, Status
from helmsight.tasks.stages.stage import Stage
from helmsight.tasks.task import TaskSetup

_HYSTERESIS = 0.02  # Of the span, unless it is given.


class LimitAlarms(Stage):
    makes = (Alarm,)

    def __init__(self, setups: Iterable[TaskSetup]) -> None:
        self._watches = {
            channel.id: _Watch(channel, limits, setup)
            for setup in setups
            for channel, limits in setup.task.channels(setup).items()
            if limits
        }
        self._ticked_s = self._ticking_since_s = -math.inf

    def on_record(self, record: Record, clock_s: float) -> Sequence[Record]:
        return [
            alarm
            for measurement in (record.measurements() if self._watches else ())
            if measurement.channel in self._watches
            for alarm in self._watches[measurement.channel].on_measurement(
                measurement, clock_s, record.time_s
            )
        ]

    def on_tick(self, tick: Tick) -> Sequence[Record]:
        if abs(tick.clock_s - self._ticked_s) > LONGEST_STEP_S:
            self._ticking_since_s = tick.clock_s
        self._ticked_s = tick.clock_s
        watches = self._watches.values()
        return [alarm for watch in watches for alarm in watch.on_tick(tick, self._ticking_since_s)]


class _Watch:
    """With no value, a limit's alarm stands."""

    def __init__(self, channel: Channel, limits: Limits, setup: TaskSetup) -> None:
        self._name, self._limits, self._camera = channel.name, limits, setup.camera
        self._fresh_s = setup.fresh_s
        self._active: set[str] = set()
        self._last = Measurement("", None, channel.unit, Status.STALE)
        self._measured_s = -math.inf
        self._read_s = math.inf
        """When it last had a value, or else when the watch began."""

    def on_measurement(
        self, measurement: Measurement, clock_s: float, time_s: float | None
    ) -> Iterator[Alarm]:
        limits, value, past = self._limits, measurement.value, PAST_END.get(measurement.status)
        self._last, self._measured_s = measurement, clock_s
        readable = value is not None or past is not None
        self._read_s = clock_s if readable else min(self._read_s, clock_s)
        if readable or clock_s - self._read_s >= limits.unreadable_s:
            yield from self._set("unreadable", not readable, time_s)
        for kind, limit, side in (("low", limits.low, -1), ("high", limits.high, 1)):
            if limit is not None and value is not None:
                slack = self._hysteresis() if kind in self._active else 0
                yield from self._set(kind, side * (value - limit) > -slack, time_s, limit)
            elif limit is not None and past:
                yield from self._set(kind, past == side, time_s, limit)

    def on_tick(self, tick: Tick, ticking_since_s: float) -> Iterator[Alarm]:
        """A camera that has died gives no measurement to raise the alarm."""
        has_run_back = self._read_s > tick.clock_s + LONGEST_STEP_S
        since_s = ticking_since_s if has_run_back else max(self._read_s, ticking_since_s)
        due_s = since_s + max(self._limits.unreadable_s, self._fresh_s)
        # A bag's cameras may stamp their frames by different clocks.
        skew_s = 0 if tick.source in ("", self._camera) else LONGEST_STEP_S
        if tick.clock_s >= due_s + skew_s:
            if due_s - self._measured_s >= self._fresh_s or self._measured_s <= self._read_s:
                self._last = self._last._replace(value=None, status=Status.STALE)
            yield from self._set("unreadable", True, tick.time_s - (tick.clock_s - due_s))

    def _hysteresis(self) -> float:
        if self._limits.hysteresis is not None:
            return self._limits.hysteresis
        low, high = self._last.ends or (0, 0)
        return _HYSTERESIS * (high - low)

    def _set(
        self, kind: str, active: bool, time_s: float | None, limit: float | None = None
    ) -> Iterator[Alarm]:
        if active != (kind in self._active):
            self._active ^= {kind}
            yield Alarm(
                source=self._camera,
                time_s=time_s,
                name=self._name,
                alarm=kind,
                active=active,
                value=self._last.value,
                limit=limit,
                unit=self._last.unit,
                cause=self._last.status if self._last.value is None else None,
            )
