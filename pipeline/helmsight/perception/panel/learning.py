"""Settling a dial's layout from several frames."""

from collections import Counter, deque
from dataclasses import dataclass, replace

import numpy as np

from helmsight.core.engine import Engine
from helmsight.core.results import Box
from helmsight.perception.gauge.layout import signed
from helmsight.perception.gauge.look import Look
from helmsight.perception.gauge.needle import needle_angle, unrolled, unrolling
from helmsight.perception.gauge.readout import Layout

_REMEMBERED, _ENOUGH = 7, 3
_SAME_NEEDLE_RAD = 0.035


@dataclass(frozen=True)
class Lesson:
    """One frame in which the scale was read."""

    look: Look
    layout: Layout
    box: Box
    quick: bool
    """Whether the needle net saw the needle where MacuNet did."""

    @classmethod
    def of(cls, look: Look, layout: Layout, box: Box, needle: Engine) -> "Lesson":
        angle = needle_angle(needle, unrolled(look.crop, unrolling(look.face)))
        pointer = look.pointer
        if angle is None or isinstance(pointer, str):
            return cls(look, layout, box, False)
        apart = float(signed(angle - pointer.angle_rad))
        return cls(look, layout, box, abs(apart) < _SAME_NEEDLE_RAD)

    def key(self) -> tuple[float, float, bool]:
        scale = self.layout.scale
        assert scale is not None
        return scale.low, scale.high, scale.graduation.clockwise


class Lessons:
    def __init__(self) -> None:
        self._recent: deque[Lesson] = deque(maxlen=_REMEMBERED)

    def add(self, lesson: Lesson) -> int:
        """Returns how many recent lessons have its range, less those that have another."""
        self._recent.append(lesson)
        return sum(1 if other.key() == lesson.key() else -1 for other in self._recent)

    def _agreeing(self, lesson: Lesson) -> list[Lesson]:
        return [other for other in self._recent if other.key() == lesson.key()]

    def settled(self) -> Lesson | None:
        """The most typical lesson, once enough of them agree on the range."""
        agreeing = self._agreeing(self._recent[-1])
        if len(agreeing) < _ENOUGH or 2 * len(agreeing) <= len(self._recent):
            return None
        graduations = [lesson.layout.graduation for lesson in agreeing]
        probes = np.linspace(*graduations[0].ends_rad(), 9)[1:-1]
        shares = np.array([[g.share_at(angle)[0] for angle in probes] for g in graduations])
        typical = agreeing[np.abs(shares - shares[:, None]).sum((1, 2)).argmin()]
        quick = 2 * sum(lesson.quick for lesson in agreeing) > len(agreeing)
        return replace(self.with_unit(typical), quick=quick)

    def with_unit(self, lesson: Lesson) -> Lesson:
        """With the unit that was read more than once, and hardly ever as another."""
        votes = Counter(x.layout.scale.unit for x in self._agreeing(lesson) if x.layout.scale)
        del votes[None]
        ((unit, count),) = votes.most_common(1) or [(None, 0)]
        unit = unit if count >= max(2, 0.75 * votes.total()) else None
        scale = lesson.layout.scale
        if scale is None or scale.unit == unit:
            return lesson
        return replace(lesson, layout=replace(lesson.layout, scale=replace(scale, unit=unit)))
