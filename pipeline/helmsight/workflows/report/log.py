"""What a report needs of a replay: a few numbers for each record, and a few small pictures."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.frames import Frame
from helmsight.core.results import OK, Alarm, GaugeReading, Result, SeaLine
from helmsight.outputs.pictures import jpeg
from helmsight.outputs.records import summary
from helmsight.rendering.overlay import annotated

_LONGEST_STEP_S = 5.0  # A longer or backward step of the timestamps is a jump.
_THUMBNAIL_PX = 420
_KEPT, _APART_S = 3, 1.5
_MOST_ALARMS, _MOST_GAUGES = 200, 48


@dataclass
class Trace:
    """Rows of elapsed time, the recording's time, two values and the index of a status."""

    unit: str | None = None
    statuses: list[str] = field(default_factory=lambda: [OK])
    _numbers: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, times: tuple[float, float], status: str, *values: float | None) -> None:
        if status not in self.statuses:
            self.statuses.append(status)
        known = (math.nan if value is None else value for value in values)
        self._numbers.extend((*times, *known, self.statuses.index(status)))

    def rows(self) -> Array:
        return np.frombuffer(self._numbers).reshape(-1, 5)


@dataclass(frozen=True, order=True)
class Moment:
    badness: float
    elapsed_s: float
    caption: str
    jpeg: bytes


class VoyageLog:
    def __init__(self) -> None:
        self.attitudes: dict[str, Trace] = {}
        self.gauges: dict[str, Trace] = {}
        self.imu = Trace()
        self.alarms: list[tuple[float, str]] = []
        self.moments: dict[str, list[Moment]] = {}
        self.frames: Counter[str] = Counter()
        self.jumps = 0
        self.elapsed_s = 0.0
        self.first_s: float | None = None
        self._clock_s: float | None = None
        self._outages: dict[tuple[str, str | None], tuple[float, Frame, Sequence[Result], str]] = {}

    def hear_imu(self, time_s: float, roll_deg: float, pitch_deg: float) -> None:
        self.imu.add((0, time_s), OK, roll_deg, pitch_deg)

    def add(self, frame: Frame, results: Sequence[Result]) -> None:
        self.first_s = frame.time_s if self.first_s is None else self.first_s
        step_s = 0 if self._clock_s is None else frame.clock_s - self._clock_s
        # Frames of several cameras may be a little out of order.
        jumped = not -0.5 * (len(self.frames) > 1) <= step_s <= _LONGEST_STEP_S
        self.jumps += jumped
        self.elapsed_s += 1.0 if jumped else step_s
        self._clock_s = frame.clock_s
        self.frames[frame.camera] += 1
        times = self.elapsed_s, frame.time_s
        for result in results:
            if isinstance(result, SeaLine):
                status = (
                    "no_angles"
                    if result.status == OK and result.roll_deg is None
                    else result.status
                )
                trace = self.attitudes.setdefault(frame.camera, Trace("deg"))
                trace.add(times, status, result.roll_deg, result.pitch_deg)
                self._note_outage((frame.camera, None), status, frame, results)
                for axis, angle in (("roll", result.roll_deg), ("pitch", result.pitch_deg)):
                    if angle is not None:
                        self._offer(f"Greatest {axis}", abs(angle), frame, results, result)
            elif isinstance(result, GaugeReading) and result.label:
                self._add_gauge(frame, results, result)
            elif isinstance(result, Alarm) and len(self.alarms) < _MOST_ALARMS:
                self.alarms.append((self.elapsed_s, f"{result.name}: {summary(result)}"))

    def _add_gauge(self, frame: Frame, results: Sequence[Result], reading: GaugeReading) -> None:
        key = reading.name or f"{reading.label} of {frame.camera}"
        if key in self.gauges or len(self.gauges) < _MOST_GAUGES:
            trace = self.gauges.setdefault(key, Trace())
            trace.unit = reading.unit or trace.unit
            trace.add((self.elapsed_s, frame.time_s), reading.status, reading.value, None)
            if reading.status != "learning":
                self._note_outage((frame.camera, key), reading.status, frame, results)

    def _note_outage(
        self, key: tuple[str, str | None], status: str, frame: Frame, results: Sequence[Result]
    ) -> None:
        if status == OK:
            self._end_outage(key)
        elif key not in self._outages:
            self._outages[key] = self.elapsed_s, frame, results, status

    def _end_outage(self, key: tuple[str, str | None]) -> None:
        if key in self._outages:
            start_s, frame, results, status = self._outages.pop(key)
            lasted_s = self.elapsed_s - start_s
            caption = f"{key[1] or key[0]}: {status.replace('_', ' ')} for {lasted_s:.1f} s"
            self._keep("Longest gaps", lasted_s, start_s, lambda: (caption, _jpeg(frame, results)))

    def finish(self) -> None:
        for key in list(self._outages):
            self._end_outage(key)

    def _offer(
        self, heading: str, badness: float, frame: Frame, results: Sequence[Result], line: Result
    ) -> None:
        self._keep(heading, badness, self.elapsed_s, lambda: (summary(line), _jpeg(frame, results)))

    def _keep(
        self, heading: str, badness: float, at_s: float, describe: Callable[[], tuple[str, bytes]]
    ) -> None:
        """The worst few, no two of them within one event."""
        kept = self.moments.get(heading, [])
        near = [moment for moment in kept if abs(moment.elapsed_s - at_s) < _APART_S]
        rivals = near or kept[_KEPT - 1 :]
        if all(badness > rival.badness for rival in rivals):
            others = [moment for moment in kept if moment not in rivals]
            self.moments[heading] = sorted(
                [*others, Moment(badness, at_s, *describe())], reverse=True
            )


def _jpeg(frame: Frame, results: Sequence[Result]) -> bytes:
    return jpeg(annotated(frame.image, results, summary), _THUMBNAIL_PX)
