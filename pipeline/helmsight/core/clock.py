"""Time, injectable so that tests need not wait."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

Clock = Callable[[], float]

monotonic_s: Clock = time.monotonic


def unix_s() -> float:
    """Only for labelling records: it jumps when the system sets its time."""
    return time.time()  # noqa: TID251


def utc_text() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())


class Moment(NamedTuple):
    """When something was seen, and when word of it reached this process; both monotonic."""

    captured_s: float
    arrived_s: float

    @classmethod
    def now(cls) -> "Moment":
        return cls(now_s := monotonic_s(), now_s)


class Pacer:
    """Thins events to a mean rate, without delaying any. Jitter within a period costs none."""

    def __init__(self) -> None:
        self._due_s = -math.inf

    def admits(self, now_s: float, period_s: float) -> bool:
        if now_s < self._due_s < now_s + 2 * period_s:
            return False
        self._due_s = min(max(self._due_s, now_s - 0.9 * period_s), now_s) + period_s
        return True
