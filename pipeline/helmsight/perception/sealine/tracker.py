"""Following roll and pitch through a video."""

from dataclasses import dataclass, replace

from helmsight.core.records.attitude import SeaLine
from helmsight.core.status import Status

MAX_GAP_S = 0.6
"""After this long without angles, the old motion says nothing about the new."""

_MAX_RATE_DEG_S = 120.0
_RATE_MEMORY_S = 0.03

# A frame is rejected when it misses the prediction by more than the sum of these allow.
_GATE_DEG = 0.6
_GATE_ACCELERATION_DEG_S2 = 200.0
_GATE_SURPRISES = 4.0


@dataclass(frozen=True)
class _Axis:
    angle: float
    rate: float | None = None
    surprise: float = 0.0
    """Running mean of how far frames miss the prediction: rough motion widens the gate."""

    def miss(self, angle: float, elapsed_s: float) -> float:
        return abs(angle - self.angle - (self.rate or 0) * elapsed_s)

    def admits(self, angle: float, elapsed_s: float) -> bool:
        motion = _GATE_ACCELERATION_DEG_S2 * elapsed_s**2
        if self.rate is None:
            motion = _MAX_RATE_DEG_S * elapsed_s
        return self.miss(angle, elapsed_s) <= _GATE_DEG + motion + _GATE_SURPRISES * self.surprise

    def moved(self, angle: float, elapsed_s: float) -> "_Axis":
        rate = (angle - self.angle) / elapsed_s
        if self.rate is None:
            return _Axis(angle, rate)
        gain = elapsed_s / (elapsed_s + _RATE_MEMORY_S)
        surprise = 0.8 * self.surprise + 0.2 * self.miss(angle, elapsed_s)
        return _Axis(angle, self.rate + gain * (rate - self.rate), surprise)


@dataclass(frozen=True)
class _Motion:
    time_s: float
    axes: list[_Axis]

    def continued(self, angles: list[float], time_s: float) -> "_Motion | None":
        elapsed_s = time_s - self.time_s
        pairs = list(zip(self.axes, angles, strict=True))
        if elapsed_s <= 0 or not all(axis.admits(angle, elapsed_s) for axis, angle in pairs):
            return None
        return _Motion(time_s, [axis.moved(angle, elapsed_s) for axis, angle in pairs])


class AttitudeTracker:
    """Adds rates, and turns a frame that breaks with the motion so far into an `outlier`.

    Angles pass through unsmoothed, so they never lag. A real jolt costs one frame: the next one
    agrees with the rejected one, and the track restarts from the two.
    """

    def __init__(self) -> None:
        self._track: _Motion | None = None
        self._rejected: _Motion | None = None
        self._barred_shore = False

    def _is_recent(self, time_s: float) -> bool:
        return self._track is not None and 0 < time_s - self._track.time_s <= MAX_GAP_S

    def update(self, line: SeaLine, time_s: float) -> SeaLine:
        if line.roll_deg is None:
            return line
        angles = [line.roll_deg] if line.pitch_deg is None else [line.roll_deg, line.pitch_deg]
        after_shore = self._barred_shore and self._is_recent(time_s)
        self._barred_shore = line.kind == "shore" and not line.trusted
        if after_shore:
            # One horizon among shores is more likely a shore taken for one.
            line = replace(line, trusted=False)
        fresh = _Motion(time_s, [_Axis(angle) for angle in angles])
        if self._track is None or not self._is_recent(time_s):
            self._track, self._rejected = fresh, None
            return line
        track = self._track.continued(angles, time_s)
        if track is None and self._rejected is not None:
            track = self._rejected.continued(angles, time_s)
        if track is None:
            self._rejected = fresh
            return SeaLine(status=Status.OUTLIER)
        self._track, self._rejected = track, None
        pitch_rate = None if line.pitch_deg is None else track.axes[1].rate
        return replace(line, roll_rate_deg_s=track.axes[0].rate, pitch_rate_deg_s=pitch_rate)
