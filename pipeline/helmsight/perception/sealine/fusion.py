"""One attitude from several cameras."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from itertools import combinations
from operator import itemgetter
from typing import Any, NamedTuple

from helmsight.core.records.attitude import AXES, Attitude, SeaLine
from helmsight.core.status import Status
from helmsight.perception.sealine.estimator import MAX_WIRE_SD_DEG

_RECENT_S = 0.2  # A camera that is silent for longer no longer adds to the attitude.
_DISSENT_S = 1.0  # But it contradicts the others for this long, which outlasts a slow frame rate.
_HISTORY_S = 2.0  # Covers that, and the most that two cameras' latencies can differ by.
# What carrying another camera's angle forward may miss by, with and without its rate.
_ACCELERATION_DEG_S2, _RATE_DEG_S = 100.0, 30.0
_LEAST_SD_DEG = 0.01
_DISAGREEMENT_DEG, _DISAGREEMENT_SDS = 3.0, 3.0
_DISAGREE = "The cameras disagree on the attitude. Check each one's mount."


class _Estimate(NamedTuple):
    angle: float
    sd: float
    rate: float | None
    miss: float = 0.0
    """The most that the vessel's motion since a frame may add to the error."""

    @property
    def whole_sd(self) -> float:
        return math.hypot(self.sd, self.miss)


@dataclass
class _Camera:
    lines: deque[tuple[float, SeaLine]] = field(default_factory=deque)
    """Its recent trusted lines, by capture time."""
    heard_s: float = -math.inf
    """The newest capture time of any camera when its last one came, whatever its own latency."""
    is_blind: bool = False

    @property
    def latest_s(self) -> float:
        return self.lines[-1][0]

    def estimate(self, axis: str, clock_s: float) -> _Estimate | None:
        """Carried from the nearest line, or between those on either side: whichever is surer."""
        after = bisect_right(self.lines, clock_s, key=itemgetter(0))
        around = (self.lines[n] for n in (after - 1, after) if 0 <= n < len(self.lines))
        sides = [(at_s - clock_s, x) for at_s, line in around if (x := _measured(line, axis))]
        options = [_carried(estimate, -ahead_s) for ahead_s, estimate in sides]
        if len(sides) == 2:
            options.append(_between(*sides))
        return min(options, key=lambda estimate: estimate.miss, default=None)


class Fusion:
    """Weights each camera by its inverse variance. Cameras that contradict each other give none."""

    def __init__(self) -> None:
        self._cameras: dict[str, _Camera] = {}
        self._newest_s = self._given_s = -math.inf

    def update(self, line: SeaLine, clock_s: float) -> Attitude | None:
        """The attitude at this line's time; None if another camera's stands, or is newer."""
        name, is_trusted = line.source or "", line.status == Status.OK and line.trusted
        self._note(name, line if is_trusted else None, clock_s)
        standing = {
            other: camera
            for other, camera in self._cameras.items()
            if not camera.is_blind and self._newest_s - camera.heard_s <= _RECENT_S
        }
        if clock_s < self._given_s or (standing and not is_trusted):
            return None
        if not is_trusted:
            status = Status.UNTRUSTED if line.status == Status.OK else line.status
            return Attitude(time_s=line.time_s, status=status, message=line.message)
        self._given_s = clock_s
        if dissenters := self._dissenters():
            cameras = tuple(sorted({*standing, *dissenters}))
            status = Status.CAMERAS_DISAGREE
            return Attitude(time_s=line.time_s, status=status, message=_DISAGREE, cameras=cameras)
        fields: dict[str, Any] = {}
        for axis in AXES:
            found = (camera.estimate(axis, clock_s) for camera in standing.values())
            if estimates := [x for x in found if x and x.whole_sd <= MAX_WIRE_SD_DEG]:
                names = (f"{axis}_deg", f"{axis}_sd_deg", f"{axis}_rate_deg_s")
                fields |= dict(zip(names, _weighted(estimates), strict=True))
        return Attitude(time_s=line.time_s, cameras=tuple(sorted(standing)), **fields)

    def _note(self, name: str, line: SeaLine | None, clock_s: float) -> None:
        """`line` is None if the camera has no trusted one."""
        own = self._cameras.get(name)
        if (own and clock_s < own.latest_s) or clock_s < self._newest_s - _HISTORY_S:
            # A recording's timestamps have run backwards.
            self._cameras, self._newest_s, self._given_s = {}, clock_s, -math.inf
        self._newest_s = max(self._newest_s, clock_s)
        if line:
            own = self._cameras.setdefault(name, _Camera())
            own.lines.append((clock_s, line))
            own.heard_s = self._newest_s
            while own.lines[0][0] < clock_s - _HISTORY_S:
                own.lines.popleft()
        if own:
            own.is_blind = line is None
        self._cameras = {
            other: camera
            for other, camera in self._cameras.items()
            if self._newest_s - camera.heard_s <= _DISSENT_S
        }

    def _dissenters(self) -> set[str]:
        """Each pair is compared at the latest time that both have reached."""
        found: set[str] = set()
        for (name, one), (other_name, other) in combinations(self._cameras.items(), 2):
            common_s = min(one.latest_s, other.latest_s)
            for axis in AXES:
                first, second = one.estimate(axis, common_s), other.estimate(axis, common_s)
                if first and second and _contradict(first, second):
                    found |= {name, other_name}
        return found


def _contradict(one: _Estimate, other: _Estimate) -> bool:
    allowed = _DISAGREEMENT_DEG + _DISAGREEMENT_SDS * math.hypot(one.sd, other.sd)
    return abs(one.angle - other.angle) > allowed + one.miss + other.miss


def _measured(line: SeaLine, axis: str) -> _Estimate | None:
    angle, sd, rate = (getattr(line, f"{axis}_{part}") for part in ("deg", "sd_deg", "rate_deg_s"))
    return None if angle is None else _Estimate(angle, max(sd or 0, _LEAST_SD_DEG), rate)


def _carried(seen: _Estimate, elapsed_s: float) -> _Estimate:
    if seen.rate is None:
        return seen._replace(miss=_RATE_DEG_S * abs(elapsed_s))
    miss = _ACCELERATION_DEG_S2 * elapsed_s**2 / 2
    return seen._replace(angle=seen.angle + seen.rate * elapsed_s, miss=miss)


def _between(earlier: tuple[float, _Estimate], later: tuple[float, _Estimate]) -> _Estimate:
    """Each with its time from now."""
    (first_s, first), (last_s, last) = earlier, later
    rate = (last.angle - first.angle) / (last_s - first_s)
    miss = _ACCELERATION_DEG_S2 * -first_s * last_s / 2
    return _Estimate(first.angle - rate * first_s, max(first.sd, last.sd), rate, miss)


def _weighted(estimates: list[_Estimate]) -> tuple[float, float, float | None]:
    """An angle, its deviation and its rate."""
    weighted = [(x.whole_sd**-2, x) for x in estimates]
    total = sum(weight for weight, _ in weighted)
    mean = sum(weight * x.angle for weight, x in weighted) / total
    scatter = sum(weight * (x.angle - mean) ** 2 for weight, x in weighted)
    rated = [(weight, x.rate) for weight, x in weighted if x.rate is not None]
    rate = sum(w * r for w, r in rated) / sum(w for w, _ in rated) if rated else None
    return mean, math.sqrt(max(scatter / max(len(estimates) - 1, 1), 1) / total), rate
