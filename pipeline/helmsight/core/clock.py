"""Time. The service's parts are given a `Clock`, so that a test can move it and need not wait."""

import math
import time
from typing import NamedTuple


class Moment(NamedTuple):
    """When something was seen, and when word of it reached this process; both monotonic."""

    captured_s: float
    arrived_s: float


class Clock:
    def now_s(self) -> float:
        """Monotonic."""
        return time.monotonic()

    def unix_s(self) -> float:
        """Only for labelling records: it jumps when the system sets its time."""
        return time.time()  # noqa: TID251

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def moment(self) -> Moment:
        now_s = self.now_s()
        return Moment(now_s, now_s)

    def utc_text(self, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
        return time.strftime(pattern, time.gmtime(self.unix_s()))


SYSTEM_CLOCK = Clock()


class Pacer:
    """Thins events to a mean rate, without delaying any. Jitter within a period costs none."""

    def __init__(self) -> None:
        self._due_s = -math.inf

    def admits(self, now_s: float, period_s: float) -> bool:
        if now_s < self._due_s < now_s + 2 * period_s:
            return False
        self._due_s = min(max(self._due_s, now_s - 0.9 * period_s), now_s) + period_s
        return True
