"""One attitude from several cameras."""

import math
from dataclasses import replace
from typing import Any

from helmsight.core.results import OK, Attitude, SeaLine

_RECENT_S = 0.2
# What carrying another camera's angle forward may miss by, with and without its rate.
_ACCELERATION_DEG_S2, _RATE_DEG_S = 100.0, 30.0
_LEAST_SD_DEG = 0.01
_DISAGREEMENT_DEG, _DISAGREEMENT_SDS = 3.0, 3.0


class Fusion:
    """Weights each camera by its inverse variance. Cameras that contradict each other give none."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[SeaLine, float]] = {}

    def update(self, line: SeaLine, clock_s: float) -> Attitude | None:
        """The attitude at this line's time; None if another camera's stands, or is newer."""
        camera = line.source or ""
        self._latest = {
            name: seen
            for name, seen in self._latest.items()
            if name != camera and abs(clock_s - seen[1]) <= _RECENT_S
        }
        if line.status != OK or not line.trusted:
            status = "untrusted" if line.status == OK else line.status
            return None if self._latest else Attitude(time_s=line.time_s, status=status)
        self._latest[camera] = line, clock_s
        if any(seen_s > clock_s + _RECENT_S / 2 for _, seen_s in self._latest.values()):
            return None
        attitude = Attitude(time_s=line.time_s, cameras=tuple(sorted(self._latest)))
        fields: dict[str, Any] = {}
        for axis in ("roll", "pitch"):
            estimates = [
                estimate
                for other, seen_s in self._latest.values()
                if (estimate := _carried(other, axis, clock_s - seen_s))
            ]
            if estimates and (fused := _weighted(estimates)) is None:
                message = "The cameras disagree on the attitude. Check each one's mount."
                return replace(attitude, status="cameras_disagree", message=message)
            if estimates:
                names = (f"{axis}_deg", f"{axis}_sd_deg", f"{axis}_rate_deg_s")
                fields |= dict(zip(names, fused or (), strict=True))
        return replace(attitude, **fields)


_Estimate = tuple[float, float, float | None]
"""An angle, its deviation and its rate."""


def _carried(line: SeaLine, axis: str, elapsed_s: float) -> _Estimate | None:
    angle, sd, rate = (getattr(line, f"{axis}_{part}") for part in ("deg", "sd_deg", "rate_deg_s"))
    if angle is None:
        return None
    miss = _RATE_DEG_S * elapsed_s if rate is None else _ACCELERATION_DEG_S2 * elapsed_s**2 / 2
    return angle + (rate or 0) * elapsed_s, math.hypot(max(sd or 0, _LEAST_SD_DEG), miss), rate


def _weighted(estimates: list[_Estimate]) -> _Estimate | None:
    (low, low_sd, _), (high, high_sd, _) = (f(estimates, key=lambda e: e[0]) for f in (min, max))
    if high - low > _DISAGREEMENT_DEG + _DISAGREEMENT_SDS * math.hypot(low_sd, high_sd):
        return None
    total = sum(sd**-2 for _, sd, _ in estimates)
    mean = sum(angle / sd**2 for angle, sd, _ in estimates) / total
    scatter = sum(((angle - mean) / sd) ** 2 for angle, sd, _ in estimates)
    rated = [(rate, sd**-2) for _, sd, rate in estimates if rate is not None]
    rate = sum(r * w for r, w in rated) / sum(w for _, w in rated) if rated else None
    return mean, math.sqrt(max(scatter / max(len(estimates) - 1, 1), 1) / total), rate
