"""A gauge's alarms: past a limit, or unreadable for too long."""

from helmsight.calibration.limits import Limits
from helmsight.core.results import PAST_END, Alarm, GaugeReading

_HYSTERESIS = 0.02  # Of the span, unless it is given.


class GaugeAlarms:
    def __init__(self, name: str, limits: Limits) -> None:
        self._name, self._limits = name, limits
        self._active = dict.fromkeys(("low", "high", "unreadable"), False)
        self._read_s: float | None = None

    def update(self, reading: GaugeReading, now_s: float) -> list[Alarm]:
        """The alarms that a reading raises or clears. With no value, a limit's alarm stands."""
        limits, value = self._limits, reading.value
        past = PAST_END.get(reading.status)
        readable = value is not None or past is not None
        if readable or self._read_s is None or now_s < self._read_s:
            self._read_s = now_s
        silent = now_s - self._read_s >= limits.unreadable_s or self._active["unreadable"]
        states: dict[str, tuple[bool, float | None]] = {
            "unreadable": (silent and not readable, None)
        }
        for kind, limit, side in (("low", limits.low, -1), ("high", limits.high, 1)):
            if limit is not None and value is not None:
                usual = _HYSTERESIS * ((reading.max or 0) - (reading.min or 0))
                slack = usual if limits.hysteresis is None else limits.hysteresis
                states[kind] = side * (value - limit) > -slack * self._active[kind], limit
            elif limit is not None and past:
                states[kind] = past == side, limit
        changes = []
        for kind, (active, limit) in states.items():
            if active != self._active[kind]:
                self._active[kind] = active
                changes.append(
                    Alarm(
                        name=self._name,
                        alarm=kind,
                        active=active,
                        value=value,
                        limit=limit,
                        unit=reading.unit,
                        cause=None if value is not None else reading.status,
                    )
                )
        return changes
