"""Settling a dial's layout from several frames."""

import math
from collections import Counter, deque
from dataclasses import dataclass, replace

import numpy as np

from helmsight.core.arrays import Box, Image
from helmsight.core.engine import Engine
from helmsight.core.status import PAST_END, Status
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.reader import DialAnalysis
from helmsight.perception.gauge.readout import Layout
from helmsight.perception.gauge.scale.graduation import Scale
from helmsight.perception.gauge.video.needle import needle_angle, unrolled, unrolling

_REMEMBERED, _ENOUGH = 7, 3  # Frames, since each is a piece of evidence at any rate.
_SAME_NEEDLE_RAD = 0.035
_SAME_SWEEP = 0.04  # An end that is seen further off than this share moves the values too much.
_SELDOM = 0.1  # Of the frames. A tenfold range that is read less often is a lost decimal point.

_Key = tuple[float, float, bool]


@dataclass(frozen=True)
class ScaleObservation:
    """One frame in which the scale was read."""

    maps: DialMaps
    layout: Layout
    scale: Scale
    box: Box
    band: Image
    angle_rad: float
    sd_rad: float
    quick: bool
    """Whether the needle net saw the needle where MacuNet did."""

    @classmethod
    def of(cls, analysis: DialAnalysis, box: Box, needle: Engine) -> "ScaleObservation | None":
        reading, maps, layout = analysis.reading, analysis.maps, analysis.layout
        is_read = reading.value is not None or reading.status in PAST_END
        if not (is_read and maps and layout and layout.scale) or isinstance(maps.pointer, Status):
            return None
        band, seen = unrolled(maps.crop, unrolling(maps.face)), maps.pointer
        angle = needle_angle(needle, band)
        quick = angle is not None and bool(abs(signed(angle - seen.angle_rad)) < _SAME_NEEDLE_RAD)
        return cls(maps, layout, layout.scale, box, band, seen.angle_rad, seen.sd_rad, quick)

    @property
    def key(self) -> _Key:
        return self.scale.low, self.scale.high, self.scale.graduation.clockwise

    @property
    def start_rad(self) -> float:
        return self.scale.graduation.ends_rad()[0]

    def has_scale_of(self, other: "ScaleObservation") -> bool:
        sweeps = [np.ptp(x.scale.graduation.ends_rad()) for x in (self, other)]
        return self.key == other.key and math.isclose(*sweeps, rel_tol=_SAME_SWEEP)


class ScaleObservations:
    def __init__(self) -> None:
        self._recent: deque[ScaleObservation] = deque(maxlen=_REMEMBERED)
        self._counts: Counter[_Key] = Counter()
        self._once_settled: set[_Key] = set()

    def start_again(self) -> None:
        """What shows that the dial has a multiplier is kept."""
        self._recent.clear()

    def add(self, observation: ScaleObservation) -> int:
        """Returns how many recent observations have its range, less those that have another."""
        self._recent.append(observation)
        self._counts[observation.key] += 1
        return 2 * len(self._agreeing(observation)) - len(self._recent)

    def lacks_multiplier(self, observation: ScaleObservation) -> bool:
        """A multiplier is easily missed and seldom imagined, so a few frames with it prevail."""
        often = max(2, _SELDOM * self._counts[observation.key])
        keys = {key for key, count in self._counts.items() if count >= often} | self._once_settled
        keys |= {other.key for other in self._recent}
        return any((_tens_between(observation.key[:2], key[:2]) or 0) > 0 for key in keys)

    def _agreeing(self, observation: ScaleObservation) -> list[ScaleObservation]:
        return [other for other in self._recent if other.key == observation.key]

    def settle(self) -> ScaleObservation | None:
        """The most typical observation, once enough of them agree on the range."""
        agreeing = self._agreeing(self._recent[-1])
        if len(agreeing) < _ENOUGH or 2 * len(agreeing) <= len(self._recent):
            return None
        graduations = [observation.scale.graduation for observation in agreeing]
        probes = np.linspace(*graduations[0].ends_rad(), 9)[1:-1]
        shares = np.array([[g.share_at(angle)[0] for angle in probes] for g in graduations])
        typical = agreeing[np.abs(shares - shares[:, None]).sum((1, 2)).argmin()]
        quick = 2 * sum(observation.quick for observation in agreeing) > len(agreeing)
        self._once_settled.add(typical.key)
        return replace(self.with_unit(typical), quick=quick)

    def with_unit(self, observation: ScaleObservation) -> ScaleObservation:
        """With the unit that was read more than once, and hardly ever as another."""
        votes = Counter(other.scale.unit for other in self._agreeing(observation))
        del votes[None]
        ((unit, count),) = votes.most_common(1) or [(None, 0)]
        is_agreed = count >= max(2, 0.75 * votes.total())
        scale = replace(observation.scale, unit=unit if is_agreed else None)
        return replace(observation, scale=scale, layout=replace(observation.layout, scale=scale))


def _tens_between(ends: tuple[float, float], other: tuple[float, float]) -> int | None:
    """The power of ten that takes one range to the other, if there is one."""
    tens = round(math.log10((other[1] - other[0]) / (ends[1] - ends[0])))
    return tens if np.allclose(np.multiply(ends, 10.0**tens), other) else None
