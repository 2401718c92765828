"""Telling the operator things without flooding the log."""

import logging
import math
from collections.abc import Sequence

from helmsight.core.frames import Frame
from helmsight.core.records.base import Record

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


class MessageLog:
    """Logs the messages of records."""

    def __init__(self) -> None:
        self._repeats = Repeats()

    def on_frame(self, frame: Frame, records: Sequence[Record]) -> None:
        for record in records:
            if record.message and not record.is_redundant:
                camera = f"camera {frame.camera}"
                subject = f"{record.type} {record.label} on {camera}" if record.label else camera
                if self._repeats.is_news(f"{subject}: {record.message}", frame.clock_s):
                    log.warning("%s: %s", subject, record.message)
