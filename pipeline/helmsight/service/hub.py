"""Where the tasks' results meet: one attitude, its cross-check, and word of what is missing."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

from helmsight.core.clock import Moment, unix_s
from helmsight.core.frames import Frame
from helmsight.core.results import OK, Alarm, Attitude, Drift, Result, SeaLine
from helmsight.perception.sealine.drift import Series, drift
from helmsight.perception.sealine.fusion import Fusion
from helmsight.service.health import HealthBoard, Publish

_OUTAGE_S = 1.0  # A wave on the lens is not news.
_DRIFT_CLEARS = 0.75  # Of the limit.
_OUTAGES = {
    "no_line": "No sea-line is in sight: fog, darkness, land or a covered lens.",
    "untrusted": "The line in sight does not fix the attitude well enough to send.",
}


class Hub:
    """A sink of the scheduler that passes everything on to the `listeners`."""

    def __init__(self) -> None:
        self.listeners: list[Publish] = []
        self.health = HealthBoard(self.publish)
        self._fusion, self._attitudes = Fusion(), Series()
        self._lock = threading.Lock()
        self._good_s: float | None = None
        self._drifting: set[str] = set()

    def publish(self, results: Sequence[Result], moment: Moment) -> None:
        for listener in self.listeners:
            listener(results, moment)

    def __call__(self, frame: Frame, results: Sequence[Result]) -> None:
        with self._lock:
            lines = [result for result in results if isinstance(result, SeaLine)]
            fused = [x for line in lines if (x := self._fusion.update(line, frame.clock_s))]
            self.publish([*fused, *results], frame.moment)
            for attitude in fused:
                self._follow(attitude, lines[0], frame.clock_s)
        for result in results:
            if isinstance(result, Alarm):
                self.health.note(result)

    def _follow(self, attitude: Attitude, line: SeaLine, clock_s: float) -> None:
        if attitude.status == OK or self._good_s is None:
            self._good_s = clock_s
        if attitude.status == OK:
            self._attitudes.add(clock_s, attitude.roll_deg, attitude.pitch_deg)
            self.health.clear("attitude")
        elif clock_s - self._good_s > _OUTAGE_S:
            self._good_s = clock_s
            message = attitude.message or line.message or _OUTAGES.get(attitude.status)
            broken = attitude.status in ("cameras_disagree", "wrong_calibration", "invalid")
            self.health.report("attitude", attitude.status, message, fault=broken)

    def cross_check(self, sensors: Mapping[str, tuple[Series, float]], now_s: float) -> None:
        """`sensors` holds what is heard on each output, and the limit of its drift."""
        for output, (heard, limit_deg) in sensors.items():
            if found := drift(self._attitudes, heard, now_s):
                found = replace(found, source=output, time_s=unix_s())
                self.publish([found, *self._drift_alarm(found, output, limit_deg)], Moment.now())

    def _drift_alarm(self, found: Drift, output: str, limit_deg: float) -> list[Alarm]:
        worst = max(found.roll_deg or 0.0, found.pitch_deg or 0.0, key=abs)
        before = output in self._drifting
        if before == (abs(worst) > limit_deg * (_DRIFT_CLEARS if before else 1)):
            return []
        self._drifting ^= {output}
        alarm = Alarm(
            source=output,
            time_s=found.time_s,
            name=output,
            alarm="drift",
            active=not before,
            value=worst,
            limit=limit_deg,
            unit="deg",
        )
        self.health.note(alarm)
        return [alarm]
