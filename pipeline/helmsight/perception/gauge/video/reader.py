"""One dial over time: learn it, then read only its needle, and check now and then."""

import math
from dataclasses import replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Box, Image
from helmsight.core.engine import Engine
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.gauge.video.known_needle import (
    KnownNeedle,
    is_clear,
    is_plain,
    is_same_face,
)
from helmsight.perception.gauge.video.learning import ScaleObservation, ScaleObservations
from helmsight.perception.gauge.video.mismatch import MISMATCHES, MismatchWatch
from helmsight.perception.gauge.video.needle_path import NeedlePath
from helmsight.perception.gauge.video.settled import SettledDial
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import FaceTemplate, HeldFace
from helmsight.perception.panel.instrument import Learnt
from helmsight.perception.panel.timing import has_lasted

_NEEDLE_SD_RAD = 0.008
_AUDIT_S = 10.0
_LEAP_AUDIT_S = 2.0  # A leap brings the audit forward: the picture may have been mirrored.
_AUDIT_MISS = 0.025  # Of the span.
_OTHER_NEEDLE_RAD = 0.1  # Two sightings of one needle are closer.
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
        self._observations, self._mismatch = ScaleObservations(), MismatchWatch(dial, reader)
        self._settled: SettledDial | None = None
        self._known: tuple[KnownNeedle, ScaleObservation] | None = None
        """The needle, and the scale that it was last on. They outlast `_settled`."""
        self._path, self._backoff = NeedlePath(dial), _Backoff()
        self._unheld_s = 0.0
        self._audited_s: float | None = None
        self._missed_audit = False

    def blank(self, status: Status) -> GaugeReading:
        return reading_of(self._dial, None, status)

    def forget_readings(self) -> None:
        self._path.forget_readings()
        self._backoff.retry_now()

    def follows_on(self, frame: FrameContext, face: HeldFace) -> bool:
        angle = self._settled.glance(face)[1] if self._settled else None
        return angle is not None and self._path.follows_on(angle, frame.now_s)

    def learn(self, frame: FrameContext, box: Box, *, is_lost: bool) -> Learnt:
        if failure := self._backoff.standing_failure(frame.now_s):
            return Learnt(failure)
        if self._audited_s is None:
            self._audited_s = frame.now_s - frame.weight_s
        # What lies in the box of a settled dial that is not held says nothing of its settings.
        if self._settled:
            self._audited_s = -math.inf  # What comes back may be another dial of the same make.
            analysis = self._reader.analyse(frame.image, box, self._dial)
        else:
            analysis = self._mismatch.analyse(frame.image, box)
        seen = ScaleObservation.of(analysis, box, self._needle)
        if seen is None:
            return self._fail(frame, analysis.reading)
        angle, is_new = self._vouched(frame, seen)
        if angle is None:
            return self._fail(frame, reading_of(self._dial, box, _doubt(seen.maps.crop)))
        self._unheld_s = self._unheld_s + frame.weight_s if is_lost else 0.0
        if self._settled and has_lasted(self._unheld_s, _PATIENCE_S):
            self._unlearn()
        support = self._observations.add(seen)
        if self._observations.lacks_multiplier(seen):
            return self._fail(frame, reading_of(self._dial, box, Status.UNCLEAR_SCALE))
        self._backoff.succeed()
        template = None
        if self._settled is None and (typical := self._observations.settle()):
            self._settled = SettledDial(typical, self._reader.macunet, self._needle)
            template = _template(typical)
            if is_new:
                self._known, self._path = None, NeedlePath(self._dial)
            known = self._known[0] if self._known else KnownNeedle(seen.band, seen.start_rad, angle)
            self._known = known, typical
        elif self._settled is None and is_lost:
            template = _template(seen)
        if self._dial.min is None and support < 2:
            return Learnt(reading_of(self._dial, box, Status.LEARNING), template)
        layout = (seen if self._dial.unit else self._observations.with_unit(seen)).layout
        reading = self._path.read(layout, box, seen.maps.to_image, angle, seen.sd_rad, frame.now_s)
        return Learnt(reading, template)

    def _fail(self, frame: FrameContext, reading: GaugeReading) -> Learnt:
        self._backoff.fail(frame, reading)
        return Learnt(reading)

    def _vouched(self, frame: FrameContext, seen: ScaleObservation) -> tuple[float | None, bool]:
        """The needle's angle in a frame that is read as a photo is, and whether the dial is new."""
        if self._known is None:
            return seen.angle_rad, False
        needle, before = self._known
        sight = needle.see(seen.band, seen.start_rad)
        if not seen.has_scale_of(before) and not is_plain(sight):
            # Another scale on a face that is partly hidden is more likely a misreading.
            is_new = seen.key[:2] != before.key[:2] and not is_same_face(sight)
            is_new |= needle.has_swept(sight, seen.angle_rad)
            return seen.angle_rad if is_new else None, is_new
        return needle.find(frame, sight, seen.start_rad, seen.angle_rad), False

    def read(self, frame: FrameContext, face: HeldFace) -> GaugeReading | None:
        settled = self._settled
        if settled is None or self._known is None or self._audited_s is None:
            return None
        self._unheld_s = 0.0
        self._backoff.succeed()
        needle, start_rad = self._known[0], settled.observation.start_rad
        band, angle = settled.glance(face)
        fault = None
        if angle is None or self._path.is_leap(angle, frame.now_s):
            careful = settled.careful_angle(face)
            if careful is None:
                self._unlearn()
                return None
            angle, fault = (None, careful) if isinstance(careful, Status) else (careful, None)
        if angle is None or not needle.follows(frame, start_rad, angle):
            sight = needle.see(band, start_rad)
            angle = needle.find(frame, sight, start_rad, angle)
            if angle is None and not (fault or is_same_face(sight)):
                self._unlearn()  # The hold may no longer fit the face.
                return None
        if angle is None:
            return reading_of(self._dial, face.box, fault or _doubt(face.crop(face.window.size)))
        layout = settled.observation.layout
        period_s = _LEAP_AUDIT_S if self._path.is_leap(angle, frame.now_s) else _AUDIT_S
        is_due = self._missed_audit or has_lasted(frame.now_s - self._audited_s, period_s)
        if is_due and not needle.doubted and frame.take_audit():
            self._audit(frame, face, angle, settled, needle)
        if self._missed_audit or self._settled is None:
            return reading_of(self._dial, face.box, Status.OUTLIER)
        return self._path.read(layout, face.box, face.to_image, angle, _NEEDLE_SD_RAD, frame.now_s)

    def _audit(
        self,
        frame: FrameContext,
        face: HeldFace,
        angle: float,
        settled: SettledDial,
        needle: KnownNeedle,
    ) -> None:
        """Read the dial afresh. If its scale differs twice running, what was learned is dropped."""
        analysis = self._mismatch.analyse(frame.image, face.box)
        seen, known = ScaleObservation.of(analysis, face.box, self._needle), settled.observation
        reading, scale = analysis.reading, known.scale
        sight = needle.see(settled.glance(face)[0], known.start_rad)
        differs = reading.status in MISMATCHES
        if seen and reading.value is not None and reading.tip and is_clear(sight):
            self._observations.add(seen)
            differs = self._observations.lacks_multiplier(known)
            fresh_rad = settled.angle_to(face, reading.tip)
            if abs(signed(fresh_rad - angle)) > _OTHER_NEEDLE_RAD:
                needle.find(frame, sight, known.start_rad, fresh_rad)  # Its look judges that.
            else:
                expected = min(max(scale.value_at(angle), scale.low), scale.high)
                differs |= abs(reading.value - expected) >= _AUDIT_MISS * scale.span
            differs |= bool(scale.unit) and seen.scale.unit not in (None, scale.unit)
            if seen.scale.unit and not scale.unit:
                settled.observation = self._observations.with_unit(known)
        self._audited_s = frame.now_s
        if differs and self._missed_audit:
            self._unlearn()
        else:
            self._missed_audit = differs

    def _unlearn(self) -> None:
        self._settled, self._missed_audit = None, False
        self._observations.start_again()


def _doubt(crop: Image) -> Status:
    """Why the known needle is not to be seen."""
    return diagnose(crop, Status.NO_NEEDLE)


def _template(seen: ScaleObservation) -> FaceTemplate:
    rim = seen.maps.face.pixels(np.linspace(0, 2 * np.pi, 24), _RIM)
    return FaceTemplate(seen.maps.crop, seen.maps.to_image, seen.box, rim)
