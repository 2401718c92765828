"""One attitude from several cameras."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from helmsight.core.records.attitude import AXES, Attitude, SeaLine
from helmsight.core.status import Status

_RECENT_S = 0.2  # A camera that is silent for longer no longer adds to the attitude.
_DISSENT_S = 1.0  # But it contradicts the others for this long, which outlasts a slow frame rate.
_HISTORY_S = 2.0  # Covers that, and the most that two cameras' latencies can differ by.
# What carrying another camera's angle forward may miss by, with and without its rate.
_ACCELERATION_DEG_S2, _RATE_DEG_S = 100.0, 30.0
_LEAST_SD_DEG = 0.01
_DISAGREEMENT_DEG, _DISAGREEMENT_SDS = 3.0, 3.0
_DISAGREE = "The cameras disagree on the attitude. Check each one's mount."

_Estimate = tuple[float, float, float | None]
"""An angle, its deviation and its rate."""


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
        """From the line that is nearest in time."""
        seen_s, line = self.lines[-1]
        if clock_s < seen_s:
            seen_s, line = min(self.lines, key=lambda seen: abs(seen[0] - clock_s))
        return _carried(line, axis, clock_s - seen_s)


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
        attitude = Attitude(time_s=line.time_s, cameras=tuple(sorted(standing)))
        if dissenters := self._dissenters():
            cameras = tuple(sorted({*standing, *dissenters}))
            return replace(
                attitude, status=Status.CAMERAS_DISAGREE, message=_DISAGREE, cameras=cameras
            )
        fields: dict[str, Any] = {}
        for axis in AXES:
            if estimates := [
                x for camera in standing.values() if (x := camera.estimate(axis, clock_s))
            ]:
                names = (f"{axis}_deg", f"{axis}_sd_deg", f"{axis}_rate_deg_s")
                fields |= dict(zip(names, _weighted(estimates), strict=True))
        return replace(attitude, **fields)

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
    allowed = _DISAGREEMENT_DEG + _DISAGREEMENT_SDS * math.hypot(one[1], other[1])
    return abs(one[0] - other[0]) > allowed


def _carried(line: SeaLine, axis: str, elapsed_s: float) -> _Estimate | None:
    angle, sd, rate = (getattr(line, f"{axis}_{part}") for part in ("deg", "sd_deg", "rate_deg_s"))
    if angle is None:
        return None
    miss = _RATE_DEG_S * elapsed_s if rate is None else _ACCELERATION_DEG_S2 * elapsed_s**2 / 2
    return angle + (rate or 0) * elapsed_s, math.hypot(max(sd or 0, _LEAST_SD_DEG), miss), rate


def _weighted(estimates: list[_Estimate]) -> _Estimate:
    total = sum(sd**-2 for _, sd, _ in estimates)
    mean = sum(angle / sd**2 for angle, sd, _ in estimates) / total
    scatter = sum(((angle - mean) / sd) ** 2 for angle, sd, _ in estimates)
    rated = [(rate, sd**-2) for _, sd, rate in estimates if rate is not None]
    rate = sum(r * w for r, w in rated) / sum(w for _, w in rated) if rated else None
    return mean, math.sqrt(max(scatter / max(len(estimates) - 1, 1), 1) / total), rate
