"""Whether what the nets take for the needle is the one that this dial has had."""

import math

from helmsight.core.arrays import Array, Image
from helmsight.perception.gauge.video.look import BESIDE, PLACE_RAD, PLACES, Look, Sight, at, near
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.timing import has_lasted

_CHECK_S = 0.8  # A still needle is looked at this often: the nets may stay on a drag pointer.
_SELDOM, _JITTER = 4, 0.3  # Times less often while it moves by more than that many places a frame.
_TRIAL_S = 5.0  # For which the look may overrule the nets, and the first frames are in doubt.

# In places. A step is too small to be from the needle to something else. Parallax and a shadow put
# the look to one side of where the needle points.
_STEP, _ASIDE = 1.25, 3
# What is doubted earns trust by moving in glides: further than a shadow, and than a cable swings.
_GLIDE, _MOVED, _SWEPT = 8, 4, 24

# Likeness: of nearly every true leap, of few cables or streaks, and of a needle that is untouched.
_LIKE, _SURE, _SAME = 0.3, 0.7, 0.85
_TIE, _LEAD = 0.1, 0.3  # Between two places: as like as each other, and one plainly the liker.
_SHOWN, _WHOLE = 0.5, 0.85  # Of the print around a place: more than glare leaves, and all of it.
_SAME_FACE = 0.66  # Of all the print. Up to half is found by chance on another face.
_CLEAR = 0.75  # Of the learnt contrast. A blurred frame does not overrule a sharp one.
_UNCOVERED, _MOST = 2.0, 0.6  # Times as sharp, at that share of places. A cable sharpens fewer.


class KnownNeedle:
    """Angles are on a frame's own face, on which the scale starts at `start_rad`."""

    def __init__(self, band: Image, start_rad: float, angle_rad: float) -> None:
        self._learn(band, start_rad, angle_rad)

    def _learn(self, band: Image, start_rad: float, angle_rad: float) -> float:
        self._place, self._turn, self._start_rad = angle_rad / PLACE_RAD, 0, start_rad
        self._look = Look(band, self._place)
        self._resting: float | None = self._place
        """Where it was learnt, until it has moved away."""
        self._unchecked_s = self._agreed_s = self._pace = 0.0
        self.doubted: tuple[float, float] | None = None
        """While the nets point at something else: where that first was, and where it last was."""
        return angle_rad

    def follows(self, frame: FrameContext, start_rad: float, angle_rad: float) -> bool:
        """Take a small step, or one like the last, on trust; unless a look is due."""
        place = angle_rad / PLACE_RAD - self._turn
        step = math.remainder(place - self._place, PLACES)
        self._unchecked_s += frame.weight_s / (_SELDOM if abs(step) > _JITTER else 1)
        is_due = self.doubted or has_lasted(self._unchecked_s, _CHECK_S)
        is_expected = min(abs(step), abs(step - self._pace)) <= _STEP
        self._pace = step if abs(step) <= BESIDE else 0.0
        if is_due or start_rad != self._start_rad or not is_expected:
            return False
        self._place, self._agreed_s = place, self._agreed_s + frame.weight_s
        return True

    def see(self, band: Image, start_rad: float) -> Sight:
        """A start that has moved may be a turned picture, or a scale that was seen wrongly."""
        turned = round(math.remainder(start_rad - self._start_rad, math.tau) / PLACE_RAD)
        sights = [self._look.compare(band, self._turn + turn) for turn in {0, turned}]
        return max(sights, key=lambda sight: sight.alike)

    def find(
        self, frame: FrameContext, sight: Sight, start_rad: float, seen_rad: float | None
    ) -> float | None:
        """The needle's angle: the one that the nets have seen, or its look's, or none."""
        if seen_rad is not None:
            place = seen_rad / PLACE_RAD - sight.turn
            travel = self._doubt(place)
            if is_same_face(sight) and self._has_gone_to(sight, place, travel):
                self.doubted, self._agreed_s = None, self._agreed_s + frame.weight_s
                return self._move(sight, start_rad, place)
            if self._is_outdated(sight, place, travel):
                return self._learn(sight.band, start_rad, seen_rad)
            self._agreed_s = min(self._agreed_s, _TRIAL_S)
        # The look alone is trusted for as long as the nets have agreed with it.
        place, least = _peak(sight.needle), _SURE if self._resting is None else _SAME
        is_seen = is_same_face(sight) and _is_shown(sight, place, self._place)
        is_sure = is_seen and self._agreed_s > 0 and sight.needle.max() > least
        if not (is_sure and self._has_gone_to(sight, place, 0)):
            return None
        self._agreed_s -= frame.weight_s
        return self._move(sight, start_rad, place)

    def has_swept(self, sight: Sight, seen_rad: float) -> bool:
        """Whether what the nets have seen has moved as only a needle does."""
        return self._doubt(seen_rad / PLACE_RAD - sight.turn) > _SWEPT

    def _doubt(self, place: float) -> float:
        """Returns how far what is doubted has travelled."""
        first, last = self.doubted or (place, place)
        self.doubted = first if _apart(place, last) < _GLIDE else place, place
        return _apart(*self.doubted)

    def _has_gone_to(self, sight: Sight, place: float, travel: float) -> bool:
        step, there = _apart(place, self._place), near(place, _ASIDE)
        like, best = sight.needle[there].max(), sight.needle.max()
        if step <= _STEP:
            return bool(best < _SURE or like > best - _LEAD)
        # With its old place bare it has left; but if it has gone under glare, this may be its tail.
        if _is_shown(sight, self._place, place + PLACES / 2):
            if step <= BESIDE:
                return bool(like > max(_LIKE, best - _TIE))
            arrived = self._look.likeness(sight.changed, self._look.gone_from(sight, self._place))
            # A cable from straight opposite lies along the needle too, and makes it seem gone.
            most = like - _TIE if step > PLACES / 2 - 2 * BESIDE else _SAME - _TIE
            has_left = sight.needle[near(self._place, _STEP)].max() < most
            return bool(has_left and arrived[there].max() > max(_LIKE, arrived.max() - _TIE))
        # It may still be there, unseen. A cable is as like a needle on both sides of the hub.
        least = _LIKE + _LEAD if travel > _MOVED else _SAME
        return bool(like > max(least, sight.needle[~near(place, BESIDE)].max() + _LEAD))

    def _is_outdated(self, sight: Sight, place: float, travel: float) -> bool:
        """Whether there is new evidence that the nets are right, and what was learnt is not."""
        best = sight.needle.max()
        is_gone = is_plain(sight) and _is_shown(sight, self._place) and best < _SURE
        if travel > (_MOVED if is_gone else _SWEPT):
            return True
        if not is_same_face(sight):
            # The same value in another light or view, unless that is a mirror's.
            return sight.alike > 0 and _apart(place, self._place) <= _ASIDE
        if self._resting is None or not is_clear(sight):
            return False
        behind = near(self._resting + PLACES / 2, BESIDE)
        if best > _SURE:  # It is still there, but the true needle may have been uncovered.
            is_sharper = sight.sharper[near(place, 2 * BESIDE)] > _UNCOVERED
            was_tail = at(behind, place) and not _is_shown(sight, place)
            return bool(was_tail or is_sharper.mean() > _MOST)
        # It may have been taken away: a cable from both sides of the hub, or else without a trace.
        is_bare = best < _LIKE and at(sight.shown, self._place) > _WHOLE and not at(behind, place)
        was_cable = -sight.needle[behind].min() > max(_LIKE, best + _TIE)
        return bool(is_gone and (was_cable or (is_bare and self._agreed_s < _TRIAL_S)))

    def _move(self, sight: Sight, start_rad: float, place: float) -> float:
        if self._resting is not None and _apart(place, self._resting) > 2 * BESIDE:
            if _is_shown(sight, self._resting):
                self._look.take_needle(sight, self._resting)
            self._resting = None
        if _is_shown(sight, place):
            self._look.take_face(sight, place)
        self._place, self._turn, self._start_rad = place, sight.turn, start_rad
        self._unchecked_s = 0.0
        return (place + sight.turn) * PLACE_RAD


def is_same_face(sight: Sight) -> bool:
    return sight.alike > _SAME_FACE


def is_clear(sight: Sight) -> bool:
    return sight.contrast > _CLEAR


def is_plain(sight: Sight) -> bool:
    """Whether no stretch of the print is hidden. Other numerals still leave the ticks."""
    return is_same_face(sight) and bool(sight.shown.min() > _SHOWN / 2)


def _is_shown(sight: Sight, *places: float) -> bool:
    return all(at(sight.shown, place) > _SHOWN for place in places)


def _apart(place: float, other: float) -> float:
    return abs(math.remainder(place - other, PLACES))


def _peak(values: Array) -> float:
    top = int(values.argmax())
    before, middle, after = values.take([top - 1, top, top + 1], mode="wrap")
    return float(top + (after - before) / (4 * middle - 2 * (before + after) + 1e-6))
