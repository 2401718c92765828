"""Which message goes on a slow line next, and when."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from helmsight.core.clock import Moment, Pacer
from helmsight.core.records.base import Record

_BITS_PER_BYTE = 10  # 8N1
_LINE_USE = 0.97  # The rest lets a UART whose clock is slow keep up.
_LEAST_OTHER_SHARE = 0.2  # So that attitude cannot starve the rest at a low baud rate.
_MOST_WAITING = 256


@dataclass(frozen=True)
class Message:
    key: Hashable
    """A newer message with the same key takes this one's place in the queue."""
    encode: Callable[[], bytes] | None
    """Called as it is sent. None withdraws the message before it."""
    max_age_s: float = Record.max_age_s
    urgent: bool = False
    camera: str | None = None

    @classmethod
    def of(cls, record: Record, key: Hashable, encode: Callable[[], bytes] | None) -> "Message":
        return cls(key, encode, record.max_age_s, record.urgent, record.source)


@dataclass(frozen=True)
class Rates:
    """How a line's time is shared out."""

    byte_s: float
    """0 for a network."""
    attitude_hz: float
    attitude_bytes: int

    @classmethod
    def of(cls, baud: int | None, attitude_hz: float, attitude_bytes: int) -> "Rates":
        return cls(_BITS_PER_BYTE / baud / _LINE_USE if baud else 0, attitude_hz, attitude_bytes)

    @property
    def other_share(self) -> float:
        return max(1 - self.attitude_hz * self.attitude_bytes * self.byte_s, _LEAST_OTHER_SHARE)

    def achieved(self, other_bytes_s: float) -> tuple[float, float]:
        """The rate of attitude, and the share of the other traffic, that the line will carry."""
        wanted = other_bytes_s * self.byte_s
        given = min(wanted, self.other_share)
        room_hz = (1 - given) / max(self.attitude_bytes * self.byte_s, 1e-9)
        return min(self.attitude_hz, room_hz), given / wanted if wanted else 1.0


class Outbox:
    """Holds the newest message of each key, and releases each once, at the line's pace."""

    def __init__(self, rates: Rates) -> None:
        self._rates = rates
        self._attitude: dict[Hashable, tuple[Message, Moment]] = {}
        self._others: dict[Hashable, tuple[Message, Moment]] = {}
        self._pacers: dict[Hashable, Pacer] = defaultdict(Pacer)
        self._line_free_s = self._other_due_s = -math.inf
        self._attitude_went_last = False
        self.superseded = self.expired = 0

    def put(self, message: Message, moment: Moment) -> None:
        slots, key = self._attitude if message.urgent else self._others, message.key
        if message.encode is None:
            self.superseded += slots.pop(key, None) is not None
            return
        # An attitude beyond the rate is dropped and not held, since it would age while it waited.
        period_s = 1 / self._rates.attitude_hz
        if (
            message.urgent
            and key not in slots
            and not self._pacers[key].admits(moment.arrived_s, period_s)
        ):
            return
        full = len(slots) >= _MOST_WAITING
        self.superseded += key in slots or full
        if key in slots or not full:
            slots[key] = message, moment

    def withdraw(self, camera: str) -> None:
        for slots in (self._attitude, self._others):
            for key in [key for key, (message, _) in slots.items() if message.camera == camera]:
                del slots[key]

    def due_s(self) -> float | None:
        """When `take` may next have something; None while nothing waits."""
        if self._attitude:
            return self._line_free_s
        return max(self._other_due_s, self._line_free_s) if self._others else None

    def take(self, now_s: float) -> tuple[bytes, Message, Moment] | None:
        for slots in (self._attitude, self._others):
            for key, (message, moment) in list(slots.items()):
                if now_s - moment.captured_s > message.max_age_s:
                    del slots[key]
                    self.expired += 1
        other = bool(self._others) and now_s >= self._other_due_s
        if now_s < self._line_free_s or not (self._attitude or other):
            return None
        self._attitude_went_last = bool(self._attitude) and not (other and self._attitude_went_last)
        slots = self._attitude if self._attitude_went_last else self._others
        message, moment = slots.pop(next(iter(slots)))
        assert message.encode is not None
        text = message.encode()
        self._line_free_s = now_s + len(text) * self._rates.byte_s
        if not self._attitude_went_last:
            self._other_due_s = now_s + len(text) * self._rates.byte_s / self._rates.other_share
        return text, message, moment
