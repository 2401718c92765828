"""Settling a dial's layout from several frames."""

from collections import Counter, deque
from dataclasses import dataclass, replace

import numpy as np

from helmsight.core.arrays import Box
from helmsight.core.engine import Engine
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.readout import Layout
from helmsight.perception.gauge.video.needle import needle_angle, unrolled, unrolling

_REMEMBERED, _ENOUGH = 7, 3  # Frames, since each is a piece of evidence at any rate.
_SAME_NEEDLE_RAD = 0.035


@dataclass(frozen=True)
class ScaleObservation:
    """One frame in which the scale was read."""

    maps: DialMaps
    layout: Layout
    box: Box
    quick: bool
    """Whether the needle net saw the needle where MacuNet did."""

    @classmethod
    def of(cls, maps: DialMaps, layout: Layout, box: Box, needle: Engine) -> "ScaleObservation":
        angle = needle_angle(needle, unrolled(maps.crop, unrolling(maps.face)))
        pointer = maps.pointer
        if angle is None or isinstance(pointer, Status):
            return cls(maps, layout, box, False)
        apart = float(signed(angle - pointer.angle_rad))
        return cls(maps, layout, box, abs(apart) < _SAME_NEEDLE_RAD)

    def key(self) -> tuple[float, float, bool]:
        scale = self.layout.scale
        assert scale is not None
        return scale.low, scale.high, scale.graduation.clockwise


class ScaleObservations:
    def __init__(self) -> None:
        self._recent: deque[ScaleObservation] = deque(maxlen=_REMEMBERED)

    def add(self, observation: ScaleObservation) -> int:
        """Returns how many recent observations have its range, less those that have another."""
        self._recent.append(observation)
        return sum(1 if other.key() == observation.key() else -1 for other in self._recent)

    def _agreeing(self, observation: ScaleObservation) -> list[ScaleObservation]:
        return [other for other in self._recent if other.key() == observation.key()]

    def settled(self) -> ScaleObservation | None:
        """The most typical observation, once enough of them agree on the range."""
        agreeing = self._agreeing(self._recent[-1])
        if len(agreeing) < _ENOUGH or 2 * len(agreeing) <= len(self._recent):
            return None
        graduations = [observation.layout.graduation for observation in agreeing]
        probes = np.linspace(*graduations[0].ends_rad(), 9)[1:-1]
        shares = np.array([[g.share_at(angle)[0] for angle in probes] for g in graduations])
        typical = agreeing[np.abs(shares - shares[:, None]).sum((1, 2)).argmin()]
        quick = 2 * sum(observation.quick for observation in agreeing) > len(agreeing)
        return replace(self.with_unit(typical), quick=quick)

    def with_unit(self, observation: ScaleObservation) -> ScaleObservation:
        """With the unit that was read more than once, and hardly ever as another."""
        scales = [other.layout.scale for other in self._agreeing(observation)]
        votes = Counter(scale.unit for scale in scales if scale)
        del votes[None]
        ((unit, count),) = votes.most_common(1) or [(None, 0)]
        unit = unit if count >= max(2, 0.75 * votes.total()) else None
        scale = observation.layout.scale
        if scale is None or scale.unit == unit:
            return observation
        layout = replace(observation.layout, scale=replace(scale, unit=unit))
        return replace(observation, layout=layout)
