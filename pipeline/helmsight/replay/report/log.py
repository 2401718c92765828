"""What a report needs of a replay: a few numbers for each record, and a few small pictures."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.frames import LONGEST_STEP_S, Frame
from helmsight.core.records.attitude import AXES, SeaLine
from helmsight.core.records.base import Measurement, Record
from helmsight.core.samples import AttitudeSample, Sample
from helmsight.core.status import BaseStatus, Status
from helmsight.outputs.overlay import annotated
from helmsight.outputs.pictures import jpeg

_THUMBNAIL_PX = 420
_KEPT, _APART_S = 3, 1.5
_MOST_NOTICES, _MOST_SERIES = 200, 64


class TimeSeries:
    """Rows of elapsed time, the recording's time, the index of a status, and the values."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys
        self.units: list[str | None] = [None] * len(keys)
        self.statuses: list[BaseStatus] = [Status.OK]
        self._numbers = array("d")

    def add(self, elapsed_s: float, time_s: float, measurements: Sequence[Measurement]) -> None:
        if (status := measurements[0].status) not in self.statuses:
            self.statuses.append(status)
        self.units = [x.unit or unit for x, unit in zip(measurements, self.units, strict=True)]
        values = (math.nan if x.value is None else x.value for x in measurements)
        self._numbers.extend((elapsed_s, time_s, self.statuses.index(status), *values))

    def columns(self) -> Array:
        return np.frombuffer(self._numbers).reshape(-1, 3 + len(self.keys)).T


@dataclass(frozen=True, order=True)
class Highlight:
    badness: float
    elapsed_s: float
    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Subject:
    """What a series is of."""

    type: str
    source: str | None
    label: str | None

    def __str__(self) -> str:
        return " of ".join(filter(None, [self.label or self.type, self.source]))


class VoyageLog:
    def __init__(self) -> None:
        self.series: dict[Subject, TimeSeries] = {}
        self.notices: list[tuple[float, str]] = []
        self.highlights: dict[str, list[Highlight]] = {}
        self.frames = self.jumps = 0
        self.elapsed_s = 0.0
        self.first_s: float | None = None
        self._sensor: str | None = None
        self._sensed = array("d")
        self._clock_s: float | None = None
        self._latest_s: dict[str, float] = {}
        self._outages: dict[Subject, tuple[float, Frame, Sequence[Record], BaseStatus]] = {}

    def imu(self) -> Array:
        """The times, rolls and pitches of the first sensor that was heard."""
        return np.frombuffer(self._sensed).reshape(-1, 3).T

    def add(self, event: Frame | Sample, records: Sequence[Record]) -> None:
        if isinstance(event, Frame):
            self._advance(event)
        elif isinstance(event, AttitudeSample) and self._sensor in (None, event.source):
            self._sensor, angles = event.source, (event.roll_deg, event.pitch_deg)
            self._sensed.extend((event.time_s, *(math.nan if x is None else x for x in angles)))
        at_s = self.elapsed_s + (
            0 if self._clock_s is None else max(event.clock_s - self._clock_s, 0)
        )
        for record in records:
            if (notice := record.notice()) and len(self.notices) < _MOST_NOTICES:
                self.notices.append((at_s, f"{notice.subject}: {notice.text}"))
            subject, measurements = (
                Subject(record.type, record.source, record.label),
                record.measurements(),
            )
            if not measurements or (
                subject not in self.series and len(self.series) >= _MOST_SERIES
            ):
                continue
            if subject not in self.series:
                self.series[subject] = TimeSeries([x.key for x in measurements])
            self.series[subject].add(at_s, event.time_s, measurements)
            if isinstance(event, Frame) and record.source == event.camera:
                self._note_outage(subject, measurements[0].status, event, records)
                if isinstance(record, SeaLine):
                    self._note_angles(record, event, records)

    def _advance(self, frame: Frame) -> None:
        self.first_s = frame.time_s if self.first_s is None else self.first_s
        step_s = 0 if self._clock_s is None else frame.clock_s - self._clock_s
        has_run_back = frame.clock_s < self._latest_s.get(frame.camera, -math.inf)
        if jumped := has_run_back or abs(step_s) > LONGEST_STEP_S:
            self.jumps += 1
            self._latest_s.clear()
        self.elapsed_s += 1.0 if jumped else step_s
        self._clock_s = self._latest_s[frame.camera] = frame.clock_s
        self.frames += 1

    def _note_angles(self, line: SeaLine, frame: Frame, records: Sequence[Record]) -> None:
        def describe() -> tuple[str, bytes]:
            return line.summary(), _jpeg(frame, records)

        for axis, angle in zip(AXES, (line.roll_deg, line.pitch_deg), strict=True):
            if angle is not None:
                self._keep(f"Greatest {axis}", abs(angle), self.elapsed_s, describe)

    def _note_outage(
        self, subject: Subject, status: BaseStatus, frame: Frame, records: Sequence[Record]
    ) -> None:
        if status == Status.OK:
            self._end_outage(subject)
        elif status != Status.LEARNING and subject not in self._outages:
            self._outages[subject] = self.elapsed_s, frame, records, status

    def _end_outage(self, subject: Subject) -> None:
        if subject in self._outages:
            start_s, frame, records, status = self._outages.pop(subject)
            lasted_s = self.elapsed_s - start_s
            caption = f"{subject}: {status.words} for {lasted_s:.1f} s"
            self._keep("Longest gaps", lasted_s, start_s, lambda: (caption, _jpeg(frame, records)))

    def finish(self) -> None:
        for subject in list(self._outages):
            self._end_outage(subject)

    def _keep(
        self, heading: str, badness: float, at_s: float, describe: Callable[[], tuple[str, bytes]]
    ) -> None:
        """The worst few, no two of them within one event."""
        kept = self.highlights.get(heading, [])
        near = [other for other in kept if abs(other.elapsed_s - at_s) < _APART_S]
        rivals = near or kept[_KEPT - 1 :]
        if all(badness > rival.badness for rival in rivals):
            others = [other for other in kept if other not in rivals]
            new = Highlight(badness, at_s, *describe())
            self.highlights[heading] = sorted([*others, new], reverse=True)


def _jpeg(frame: Frame, records: Sequence[Record]) -> bytes:
    return jpeg(annotated(frame.image, records), _THUMBNAIL_PX)
