"""Which sentence goes on a slow line next, and when."""

import math
from dataclasses import dataclass

from helmsight.core.results import GaugeReading, Result, SeaLine
from helmsight.outputs.nmea import sentence

ATTITUDE_MAX_AGE_S = 0.5
GAUGE_MAX_AGE_S = 2.0

_BITS_PER_BYTE = 10  # 8N1
_LINE_USE = 0.97  # The rest lets a UART whose clock is slow keep up.
_LEAD_S = 0.3
_CLEARLY_SURER = 0.7
_ATTITUDE_BYTES = 42
_LEAST_GAUGE_SHARE = 0.2  # So that attitude cannot starve the gauges at a low baud rate.


@dataclass(frozen=True)
class _Waiting:
    text: bytes
    expires_s: float


@dataclass(frozen=True)
class _Leader:
    """The camera whose attitude is sent. Taking turns would show mount errors as jitter."""

    source: str | None
    sd_deg: float
    until_s: float


class Outbox:
    """Holds the newest attitude and gauge values, and releases them at the line's pace.

    Each sentence is sent at most once.
    """

    def __init__(self, baud: int, attitude_hz: float) -> None:
        self._byte_s = _BITS_PER_BYTE / baud / _LINE_USE
        self._period_s = 1 / attitude_hz
        spare = 1 - attitude_hz * _ATTITUDE_BYTES * self._byte_s
        self._gauge_share = max(spare, _LEAST_GAUGE_SHARE)
        self._attitude: dict[str | None, _Waiting] = {}  # Of one entry at most.
        self._gauges: dict[str | None, _Waiting] = {}
        self._leader: _Leader | None = None
        self._line_free_s = self._attitude_due_s = self._gauge_due_s = -math.inf
        self._attitude_went_last = False
        self.superseded = self.expired = 0

    def put(self, result: Result, captured_s: float) -> None:
        """A result without a value withdraws the one before it."""
        text = sentence(result)
        if isinstance(result, GaugeReading) and result.name:
            slots, key, life_s = self._gauges, result.name, GAUGE_MAX_AGE_S
        elif isinstance(result, SeaLine) and self._leads(result, bool(text), captured_s):
            slots, key, life_s = self._attitude, None, ATTITUDE_MAX_AGE_S
        else:
            return
        self.superseded += key in slots
        if text:
            # Replacing keeps a gauge's place in the queue.
            slots[key] = _Waiting(text, captured_s + life_s)
        else:
            slots.pop(key, None)

    def _leads(self, line: SeaLine, has_value: bool, captured_s: float) -> bool:
        leader, sd_deg = self._leader, max(line.roll_sd_deg or 0, line.pitch_sd_deg or 0)
        if leader and leader.source != line.source:
            surer = has_value and sd_deg < _CLEARLY_SURER * leader.sd_deg
            if captured_s < leader.until_s and not surer:
                return False
        self._leader = _Leader(line.source, sd_deg, captured_s + _LEAD_S) if has_value else None
        return True

    def due_s(self) -> float | None:
        """When `take` may next have something; None while nothing waits."""
        queues = ((self._attitude, self._attitude_due_s), (self._gauges, self._gauge_due_s))
        times = [due_s for slots, due_s in queues if slots]
        return max(min(times), self._line_free_s) if times else None

    def take(self, now_s: float) -> bytes | None:
        for slots in (self._attitude, self._gauges):
            for key in [key for key, waiting in slots.items() if waiting.expires_s < now_s]:
                del slots[key]
                self.expired += 1
        if now_s < self._line_free_s:
            return None
        attitude = bool(self._attitude) and now_s >= self._attitude_due_s
        gauge = bool(self._gauges) and now_s >= self._gauge_due_s
        if attitude and not (gauge and self._attitude_went_last):
            text = self._attitude.pop(None).text
            # A little slack keeps the rate when frames arrive unevenly.
            slot_s = max(self._attitude_due_s, now_s - self._period_s / 4)
            self._attitude_due_s = slot_s + self._period_s
            self._attitude_went_last = True
        elif gauge:
            text = self._gauges.pop(next(iter(self._gauges))).text
            self._gauge_due_s = now_s + len(text) * self._byte_s / self._gauge_share
            self._attitude_went_last = False
        else:
            return None
        self._line_free_s = now_s + len(text) * self._byte_s
        return text
