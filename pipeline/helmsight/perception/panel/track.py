"""One dial over time: learn it, then read only its needle, and check now and then."""

from dataclasses import dataclass, replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.core.results import PAST_END, Box, GaugeReading
from helmsight.perception.gauge.faults import diagnose
from helmsight.perception.gauge.finder import overlap
from helmsight.perception.gauge.graduation import Scale
from helmsight.perception.gauge.layout import signed
from helmsight.perception.gauge.look import Look, look_at
from helmsight.perception.gauge.needle import needle_angle
from helmsight.perception.gauge.reader import DialReader, Study
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.panel.learning import Lesson, Lessons
from helmsight.perception.panel.lock import Held, Lock
from helmsight.perception.panel.matching import moved_box, then
from helmsight.perception.panel.scene import SAME_PLACE, STAY, View
from helmsight.perception.panel.sight import Sight
from helmsight.perception.panel.steady import Steadier

_NEEDLE_SD_RAD = 0.008
_SAME_NEEDLE_RAD = 0.06
_SURE_END = 0.5  # Heat.
_STEP = 0.015  # Of the sweep, in one frame. The needle may be an identical neighbour's.
_AUDIT_FRAMES = 50
_AUDIT_MISS = 0.025  # Of the span.
_NEAR_SEAM = 0.15  # Of the span.
_CLOSED_RAD, _COMPASS = 5.8, 360
_PATIENCE = 3  # Frames in which a dial is readable but is not held, before it is learned afresh.
_EAGER_FRAMES, _RETRY_S = 10, 0.4  # After that many failures, a dial is studied only this often.


@dataclass(frozen=True)
class _Bearing:
    """The last frame in which the dial was known to be itself, and where it was then."""

    view: View
    box: Box
    to_image: Array | None


class Track:
    def __init__(self, dial: DialSetup, box: Box, reader: DialReader, needle: Engine) -> None:
        self.dial, self.box, self._first_box = dial, box, box
        self.lost = self.in_doubt = False
        self._reader, self._needle = reader, needle
        self._bearing: _Bearing | None = None
        self._lock: Lock | None = None
        self._lessons, self._steadier = Lessons(), Steadier()
        self._settled: Lesson | None = None
        self._sweep_rad = 1.0
        self._came_from = 0
        """The half of the scale, 1 or -1, that the needle was last well inside; 0 after a leap."""
        self._frames = self._known = self._failures = self._unheld = self._misses = 0
        self._failure = reading_of(dial, box, "no_dial")
        self._retry_s = -np.inf

    def update(self, sight: Sight) -> GaugeReading:
        self._frames += 1
        self._steadier.forget_before(sight.now_s)
        if self._settled and len(self._settled.look.crop) != self._reader.macunet.input_shape[1]:
            self._settled, self._lessons = None, Lessons()  # New engines see it at another size.
        lock = self._lock
        held = lock.follow(sight.image) if lock else None
        angle, last = self._quick_angle(held), self._steadier.last
        stepped = angle is None or last is None or abs(self._place(angle) - last) > _STEP
        broken = held is None or stepped or self.in_doubt
        if broken or sight.is_checkpoint:
            before, held = held, self._identify(sight, held, broken=broken)
            if self.in_doubt:
                self.lost = True
                return reading_of(self.dial, None, "ambiguous")
            angle = angle if held is before else self._quick_angle(held)
        self.lost, self._known = held is None, self._known + 1
        if held is None or self._settled is None:
            return self._study(sight)
        self._unheld = self._failures = 0
        return self._read(sight, held, angle, self._settled)

    def _identify(self, sight: Sight, held: Held | None, *, broken: bool) -> Held | None:
        """Make sure that this is still the same dial, and move to it if it is elsewhere."""
        lock, bearing = self._lock, self._bearing
        if lock and held is not None:
            self.box = lock.box
        if bearing:
            motions = sight.motions(bearing.view, bearing.box)
            boxes = [moved_box(bearing.box, motion) for motion in motions]
            here = any(overlap(box, self.box) > SAME_PLACE for box in boxes)
            self.in_doubt = len(boxes) != 1 and (broken or bool(boxes and not here))
            if self.in_doubt and self._known < _PATIENCE:
                # The very first frames may have been the bad ones.
                self._bearing = self._lock = None
                self._lessons, self._steadier, self._known = Lessons(), Steadier(), 0
                self.in_doubt, self.box = False, self._first_box
                return None
            if self.in_doubt:
                return None
            # Ticks repeat, so a hold can slip by a whole tick when the picture turns.
            slipped = broken and len(boxes) == 1 and motions[0] is not STAY
            if len(boxes) == 1 and (held is None or slipped or not here):
                self.box, held = boxes[0], None
                if lock and bearing.to_image is not None:
                    held = lock.follow(sight.image, then(bearing.to_image, motions[0]))
                if not here:
                    self._steadier, self._retry_s = Steadier(), -np.inf
        if lock and held is not None:
            self.box = lock.box
        if held is not None or bearing is None:
            self._take_bearing(sight)
        return held

    def _take_bearing(self, sight: Sight) -> None:
        self._bearing = _Bearing(sight.view, self.box, self._lock.to_image if self._lock else None)

    def _study(self, sight: Sight) -> GaugeReading:
        """Read the dial as a photo is read, and learn from it."""
        if self._failures > _EAGER_FRAMES and 0 < self._retry_s - sight.now_s <= _RETRY_S:
            return self._failure
        study = self._reader.study(sight.image, self.box, self.dial)
        lesson = self._lesson(study)
        if lesson is None or study.look is None or isinstance(study.look.pointer, str):
            self._failures, self._retry_s = self._failures + 1, sight.now_s + _RETRY_S
            self._failure = replace(study.reading, fraction=None, other_scales=(), tip=None)
            return study.reading
        self._failures = 0
        self._unheld = self._unheld + 1 if self.lost else 0
        if self._settled and self._unheld >= _PATIENCE:
            self._settled, self._lessons = None, Lessons()
        support = self._lessons.add(lesson)
        if self._settled is None:
            self._settled = self._lessons.settled()
            key = self._settled or lesson
            if self._settled or self.lost:
                self._lock, self.lost = Lock(key.look, key.box), False
                self._lock.follow(sight.image, then(key.look.to_image, _shift(key.box, self.box)))
                self._take_bearing(sight)
        if self.dial.min is None and support < 2:
            return reading_of(self.dial, self.box, "learning")
        pointer, layout = study.look.pointer, self._lessons.with_unit(lesson).layout
        layout = layout if self.dial.min is None else lesson.layout
        return self._steadied(layout, study.look.to_image, pointer.angle_rad, pointer.sd_rad, sight)

    def _lesson(self, study: Study) -> Lesson | None:
        read = study.reading.value is not None or study.reading.status in PAST_END
        if not (read and study.look and study.layout):
            return None
        return Lesson.of(study.look, study.layout, self.box, self._needle)

    def _quick_angle(self, held: Held | None) -> float | None:
        if held is None or self._settled is None or not self._settled.quick:
            return None
        return needle_angle(self._needle, held.band())

    def _place(self, angle: float) -> float:
        """The angle in sweeps of the scale, within half a turn of the one before."""
        last = (self._steadier.last or 0) * self._sweep_rad
        return float(last + signed(angle - last)) / self._sweep_rad

    def _read(self, sight: Sight, held: Held, angle: float | None, key: Lesson) -> GaugeReading:
        assert self._lock is not None
        to_image, self.box = self._lock.to_image, self._lock.box
        if angle is None or self._steadier.is_surprise(self._place(angle)):
            seen = _careful_angle(look_at(self._reader.macunet, held.crop, key.look.to_image), key)
            if seen == "moved":
                self._settled, self._lessons = None, Lessons()
                return self._study(sight)
            if isinstance(seen, str):
                return reading_of(self.dial, self.box, diagnose(held.crop, seen))
            if angle is not None and abs(signed(seen - angle)) > _SAME_NEEDLE_RAD:
                return reading_of(self.dial, self.box, "two_needles")
            angle = seen
        if (self._misses or self._frames >= _AUDIT_FRAMES) and sight.take_audit():
            self._audit(sight, angle, key)
        if self._misses:
            return reading_of(self.dial, self.box, "outlier")
        return self._steadied(key.layout, to_image, angle, _NEEDLE_SD_RAD, sight)

    def _audit(self, sight: Sight, angle: float, key: Lesson) -> None:
        """Read the dial afresh. If that differs twice running, what was learned is dropped."""
        self._frames = 0
        study, scale = self._reader.study(sight.image, self.box, self.dial), key.layout.scale
        lesson, value = self._lesson(study), study.reading.value
        if lesson is None or value is None or scale is None:
            self._misses = 0
        elif abs(value - np.clip(scale.value_at(angle), scale.low, scale.high)) < (
            _AUDIT_MISS * scale.span
        ):
            self._misses = 0
            self._lessons.add(lesson)
            self._settled = key if scale.unit else self._lessons.with_unit(key)
        elif self._misses:
            self._settled, self._lessons, self._misses = None, Lessons(), 0
        else:
            self._misses = 1

    def _steadied(
        self, layout: Layout, to_image: Array, angle: float, sd_rad: float, sight: Sight
    ) -> GaugeReading:
        if self._steadier.last is None:
            self._came_from = 0
            self._sweep_rad = float(np.ptp(layout.graduation.ends_rad()))
        steady = self._steadier.update(self._place(angle), sight.now_s)
        if steady is None:
            self._came_from = 0
            return reading_of(self.dial, self.box, "outlier")
        place, spread, sd = (self._sweep_rad * x for x in (steady.place, steady.spread, steady.sd))
        reading = layout.read(self.dial, self.box, to_image, place, float(np.hypot(sd_rad, sd)))
        if reading.value is None or layout.scale is None:
            return reading
        if overrun := self._overrun(reading.fraction or 0, layout.scale):
            return replace(
                reading, status=overrun, value=None, sd=None, fraction=None, other_scales=()
            )
        ends = [layout.scale.value_at(place + side * spread) if spread else 0.0 for side in (-1, 1)]
        return replace(reading, spread=abs(ends[1] - ends[0]) / 2)

    def _overrun(self, fraction: float, scale: Scale) -> str | None:
        """On a full circle, a needle that creeps past one end looks to be just inside the other."""
        half = 1 if fraction > 0.5 else -1
        if min(fraction, 1 - fraction) > _NEAR_SEAM:
            self._came_from = half
        if self._came_from != -half or self._sweep_rad < _CLOSED_RAD or scale.span == _COMPASS:
            return None
        return "over_range" if self._came_from > 0 else "under_range"


def _shift(old: Box, new: Box) -> Array:
    return np.column_stack([np.eye(2), np.subtract(new, old).reshape(2, 2).mean(0)])


def _careful_angle(look: Look | None, key: Lesson) -> float | str:
    """The needle's angle on the settled face, by MacuNet; or the reason why it has none."""
    if look is None:
        return "no_dial"
    if isinstance(look.pointer, str):
        return look.pointer
    if look.is_covered(*key.layout.graduation.ends_rad()):
        return "covered"
    now, before = look.ends, key.look.ends
    turns = signed(np.subtract(now.span(), before.span()))
    sure = min(now.first_heat, now.last_heat, before.first_heat, before.last_heat) > _SURE_END
    if sure and abs(turns.sum()) > 2 * _SAME_NEEDLE_RAD > 2 * np.ptp(turns):
        return "moved"
    return float(key.look.face.polar(look.face.pixels(np.array([look.pointer.angle_rad])))[0][0])
