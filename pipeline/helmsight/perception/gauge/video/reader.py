"""One dial over time: learn it, then read only its needle, and check now and then."""

from dataclasses import replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Box
from helmsight.core.engine import Engine
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import PAST_END, Status
from helmsight.perception.gauge.reader import DialAnalysis, DialReader
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.gauge.video.learning import ScaleObservation, ScaleObservations
from helmsight.perception.gauge.video.needle_path import NeedlePath
from helmsight.perception.gauge.video.settled import SettledDial
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import FaceTemplate, HeldFace
from helmsight.perception.panel.instrument import Learnt
from helmsight.perception.panel.timing import has_lasted

_NEEDLE_SD_RAD = 0.008
_AUDIT_S = 10.0
_AUDIT_MISS = 0.025  # Of the span.
_PATIENCE_S = 0.6  # For which a dial is readable but is not held, before it is learned afresh.
_EAGER_S, _RETRY_S = 2.2, 0.4  # After failing for that long, a dial is analysed only this often.
_RIM = 1.25  # Radii of the scale: the face that the dial is held by.


class _Backoff:
    """A dial that stays unreadable is not analysed on every frame."""

    def __init__(self) -> None:
        self._failing_s = 0.0
        self._last: tuple[float, GaugeReading] | None = None

    def fail(self, frame: FrameContext, reading: GaugeReading) -> None:
        self._failing_s += frame.weight_s
        self._last = frame.now_s, replace(reading, fraction=None, other_scales=(), tip=None)

    def succeed(self) -> None:
        self._failing_s = 0.0

    def retry_now(self) -> None:
        self._last = None

    def standing_failure(self, now_s: float) -> GaugeReading | None:
        if self._last is None or not has_lasted(self._failing_s, _EAGER_S):
            return None
        failed_s, reading = self._last
        return None if has_lasted(now_s - failed_s, _RETRY_S) else reading


class DialVideoReader:
    """The `InstrumentReader` of a dial."""

    def __init__(self, dial: DialSetup, reader: DialReader, needle: Engine) -> None:
        self._dial, self._reader, self._needle = dial, reader, needle
        self._observations = ScaleObservations()
        self._settled: SettledDial | None = None
        self._path, self._backoff = NeedlePath(dial), _Backoff()
        self._unheld_s = 0.0
        self._audited_s: float | None = None
        self._missed_audit = False

    def blank(self, status: Status) -> GaugeReading:
        return reading_of(self._dial, None, status)

    def forget_readings(self) -> None:
        self._path = NeedlePath(self._dial)
        self._backoff.retry_now()

    def follows_on(self, frame: FrameContext, face: HeldFace) -> bool:
        angle = self._settled.quick_angle(face) if self._settled else None
        return angle is not None and self._path.follows_on(angle, frame.now_s)

    def learn(self, frame: FrameContext, box: Box, *, is_lost: bool) -> Learnt:
        if failure := self._backoff.standing_failure(frame.now_s):
            return Learnt(failure)
        if self._audited_s is None:
            self._audited_s = frame.now_s - frame.weight_s
        analysis = self._reader.analyse(frame.image, box, self._dial)
        seen = self._observation(analysis, box)
        if seen is None or isinstance(pointer := seen.maps.pointer, Status):
            self._backoff.fail(frame, analysis.reading)
            return Learnt(analysis.reading)
        self._backoff.succeed()
        self._unheld_s = self._unheld_s + frame.weight_s if is_lost else 0.0
        if self._settled and has_lasted(self._unheld_s, _PATIENCE_S):
            self._unlearn()
        support = self._observations.add(seen)
        template = None
        if self._settled is None and (typical := self._observations.settled()):
            self._settled = SettledDial(typical, self._reader.macunet, self._needle)
            template = _template(typical)
        elif self._settled is None and is_lost:
            template = _template(seen)
        if self._dial.min is None and support < 2:
            return Learnt(reading_of(self._dial, box, Status.LEARNING), template)
        layout = (self._observations.with_unit(seen) if self._dial.min is None else seen).layout
        reading = self._path.read(
            layout, box, seen.maps.to_image, pointer.angle_rad, pointer.sd_rad, frame.now_s
        )
        return Learnt(reading, template)

    def read(self, frame: FrameContext, face: HeldFace) -> GaugeReading | None:
        settled = self._settled
        if settled is None or self._audited_s is None:
            return None
        self._unheld_s = 0.0
        self._backoff.succeed()
        angle = settled.quick_angle(face)
        if angle is None or self._path.is_leap(angle, frame.now_s):
            careful = settled.careful_angle(face)
            if careful is None:
                self._unlearn()
                return None
            if isinstance(careful, Status):
                return reading_of(self._dial, face.box, careful)
            angle = careful
        layout = settled.observation.layout
        is_due = self._missed_audit or has_lasted(frame.now_s - self._audited_s, _AUDIT_S)
        if is_due and frame.take_audit():
            self._audit(frame, face.box, angle, settled)
        if self._missed_audit or self._settled is None:
            return reading_of(self._dial, face.box, Status.OUTLIER)
        return self._path.read(layout, face.box, face.to_image, angle, _NEEDLE_SD_RAD, frame.now_s)

    def _audit(self, frame: FrameContext, box: Box, angle: float, settled: SettledDial) -> None:
        """Read the dial afresh. If that differs twice running, what was learned is dropped."""
        analysis = self._reader.analyse(frame.image, box, self._dial)
        seen, value = self._observation(analysis, box), analysis.reading.value
        scale, missed_before = settled.observation.layout.scale, self._missed_audit
        self._audited_s, self._missed_audit = frame.now_s, False
        if seen is None or value is None or scale is None:
            return
        expected = min(max(scale.value_at(angle), scale.low), scale.high)
        if abs(value - expected) < _AUDIT_MISS * scale.span:
            self._observations.add(seen)
            if scale.unit is None:
                settled.observation = self._observations.with_unit(settled.observation)
        elif missed_before:
            self._unlearn()
        else:
            self._missed_audit = True

    def _observation(self, analysis: DialAnalysis, box: Box) -> ScaleObservation | None:
        is_read = analysis.reading.value is not None or analysis.reading.status in PAST_END
        if not (is_read and analysis.maps and analysis.layout):
            return None
        return ScaleObservation.of(analysis.maps, analysis.layout, box, self._needle)

    def _unlearn(self) -> None:
        self._settled, self._observations = None, ScaleObservations()
        self._missed_audit = False


def _template(seen: ScaleObservation) -> FaceTemplate:
    rim = seen.maps.face.pixels(np.linspace(0, 2 * np.pi, 24), _RIM)
    return FaceTemplate(seen.maps.crop, seen.maps.to_image, seen.box, rim)
