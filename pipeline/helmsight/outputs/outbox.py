"""Which sentence goes on a slow line next, and when."""

import math
from dataclasses import dataclass

from helmsight.core.results import GaugeReading, Result
from helmsight.outputs.nmea import sentence

ATTITUDE_MAX_AGE_S = 0.5
GAUGE_MAX_AGE_S = 2.0

_BITS_PER_BYTE = 10  # 8N1
_LINE_USE = 0.97  # The rest lets a UART whose clock is slow keep up.
_ATTITUDE_BYTES = 42
_LEAST_GAUGE_SHARE = 0.2  # So that attitude cannot starve the gauges at a low baud rate.


@dataclass(frozen=True)
class _Waiting:
    text: bytes
    expires_s: float
    doubt: float


class Outbox:
    """Holds the newest sentence of each source and releases them at the line's pace.

    Each is sent at most once. `dropped` counts those that were replaced or grew stale.
    """

    def __init__(self, baud: int, attitude_hz: float) -> None:
        self._byte_s = _BITS_PER_BYTE / baud / _LINE_USE
        self._period_s = 1 / attitude_hz
        spare = 1 - attitude_hz * _ATTITUDE_BYTES * self._byte_s
        self._gauge_share = max(spare, _LEAST_GAUGE_SHARE)
        self._attitudes: dict[str | None, _Waiting] = {}
        self._gauges: dict[str | None, _Waiting] = {}
        self._line_free_s = self._attitude_due_s = self._gauge_due_s = -math.inf
        self._attitude_went_last = False
        self.dropped = 0

    def put(self, result: Result, captured_s: float) -> None:
        """A result without a value withdraws the one before it."""
        if isinstance(result, GaugeReading):
            slots, key, life_s = self._gauges, result.name, GAUGE_MAX_AGE_S
        else:
            slots, key, life_s = self._attitudes, result.source, ATTITUDE_MAX_AGE_S
        self.dropped += key in slots
        if text := sentence(result):
            # Replacing keeps a gauge's place in the queue.
            slots[key] = _Waiting(text, captured_s + life_s, getattr(result, "roll_sd_deg", 0) or 0)
        else:
            slots.pop(key, None)

    def due_s(self) -> float | None:
        """When `take` may next have something; None while nothing waits."""
        times = [self._attitude_due_s] * bool(self._attitudes) + [self._gauge_due_s] * bool(
            self._gauges
        )
        return max(min(times), self._line_free_s) if times else None

    def take(self, now_s: float) -> bytes | None:
        for slots in (self._attitudes, self._gauges):
            for key in [key for key, waiting in slots.items() if waiting.expires_s < now_s]:
                del slots[key]
                self.dropped += 1
        if now_s < self._line_free_s:
            return None
        attitude = bool(self._attitudes) and now_s >= self._attitude_due_s
        gauge = bool(self._gauges) and now_s >= self._gauge_due_s
        if attitude and not (gauge and self._attitude_went_last):
            text = min(self._attitudes.values(), key=lambda waiting: waiting.doubt).text
            self.dropped += len(self._attitudes) - 1
            self._attitudes.clear()
            # A little slack keeps the rate when frames arrive unevenly.
            self._attitude_due_s = (
                max(self._attitude_due_s, now_s - self._period_s / 4) + self._period_s
            )
            self._attitude_went_last = True
        elif gauge:
            text = self._gauges.pop(next(iter(self._gauges))).text
            self._gauge_due_s = now_s + len(text) * self._byte_s / self._gauge_share
            self._attitude_went_last = False
        else:
            return None
        self._line_free_s = now_s + len(text) * self._byte_s
        return text
