"""Telling the operator things without flooding the log."""

import logging
import math
from collections.abc import Sequence

from helmsight.core.frames import Frame
from helmsight.core.results import GaugeReading, Result

log = logging.getLogger(__name__)


class Repeats:
    """Says whether a message is new, or was last told more than `period_s` ago."""

    def __init__(self, period_s: float = 600) -> None:
        self._period_s = period_s
        self._told_s: dict[str, float] = {}

    def is_news(self, message: str, now_s: float) -> bool:
        if now_s - self._told_s.get(message, -math.inf) <= self._period_s:
            return False
        recent = self._told_s.copy().items()
        self._told_s = {m: s for m, s in recent if now_s - s <= self._period_s} | {message: now_s}
        return True


class Notices:
    """A sink that logs the messages of results."""

    def __init__(self) -> None:
        self._repeats = Repeats()

    def __call__(self, frame: Frame, results: Sequence[Result]) -> None:
        for result in results:
            if not result.message:
                continue
            subject = f"camera {frame.camera}"
            if isinstance(result, GaugeReading):
                subject = f"gauge {result.name}" if result.name else subject
            notice = f"{subject}: {result.message}"
            if self._repeats.is_news(notice, frame.clock_s):
                log.warning("%s", notice)
