"""Logging what results have to tell the operator."""

import logging
from collections.abc import Sequence

from helmsight.core.frames import Frame
from helmsight.core.results import GaugeReading, Result

log = logging.getLogger(__name__)

_REPEAT_S = 600


class Notices:
    """A sink that logs each message once, and again every ten minutes while it applies."""

    def __init__(self) -> None:
        self._logged_s: dict[tuple[str, str], float] = {}

    def __call__(self, frame: Frame, results: Sequence[Result]) -> None:
        for result in results:
            if result.message is None:
                continue
            subject = f"Camera {frame.camera!r}"
            if isinstance(result, GaugeReading):
                subject = f"Gauge {result.name!r}"
            last_s = self._logged_s.get((subject, result.message))
            if last_s is None or frame.clock_s - last_s > _REPEAT_S:
                self._logged_s[subject, result.message] = frame.clock_s
                log.warning("%s: %s", subject, result.message)
