"""The slow difference between another sensor's attitude and Helmsight's."""

import math
from collections import deque

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.records.attitude import Drift

_WINDOW_S, _LEAST_S = 10.0, 3.0
_FRESH_S = 1.5
_GAP_S = 0.6  # The sensor is not interpolated across more.
_LAGS_S = np.linspace(-0.6, 0.6, 61)
_MOVING_DEG = 0.3
_MOST_SAMPLES = 2400


class Series:
    """Recent samples of roll and pitch."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=_MOST_SAMPLES)

    def add(self, clock_s: float, roll_deg: float | None, pitch_deg: float | None) -> None:
        roll, pitch = (math.nan if x is None or abs(x) > 180 else x for x in (roll_deg, pitch_deg))
        self._samples.append((clock_s, roll, pitch))

    def between(self, first_s: float, last_s: float) -> Array:
        """Rows of time, roll and pitch, in order of time."""
        rows = np.array(self._samples).reshape(-1, 3)
        rows = rows[(rows[:, 0] >= first_s) & (rows[:, 0] <= last_s)]
        return np.asarray(rows[rows[:, 0].argsort()])


def drift(own: Series, sensor: Series, now_s: float) -> Drift | None:
    """None until both have been fresh for a while."""
    ours = own.between(now_s - _WINDOW_S, now_s)
    theirs = sensor.between(now_s - _WINDOW_S - 1, now_s)
    if min(len(ours), len(theirs)) < 4 or min(ours[-1, 0], theirs[-1, 0]) < now_s - _FRESH_S:
        return None
    ours = ours[
        (ours[:, 0] > theirs[0, 0] - _LAGS_S[0]) & (ours[:, 0] < theirs[-1, 0] - _LAGS_S[-1])
    ]
    differences = [_differences(ours, theirs, axis) for axis in (1, 2)]
    known = [d for d in differences if d is not None]
    if not known:
        return None
    # The lag is that which leaves the difference steadiest. On a still deck any will do.
    unsteadiness = sum(d.std(1) for d in known)
    moving = np.ptp(unsteadiness) > _MOVING_DEG
    best = np.argmin(unsteadiness) if moving else len(_LAGS_S) // 2
    roll, pitch = (None if d is None else float(np.median(d[best])) for d in differences)
    return Drift(roll_deg=roll, pitch_deg=pitch, lag_s=float(_LAGS_S[best]) if moving else None)


def _differences(ours: Array, theirs: Array, axis: int) -> Array | None:
    """The sensor's angle less ours, (lags, samples), where both are known at every lag."""
    ours, theirs = (rows[np.isfinite(rows[:, axis])] for rows in (ours, theirs))
    if len(theirs) < 2:
        return None
    times = ours[:, 0] + _LAGS_S[:, None]
    after = np.searchsorted(theirs[:, 0], times).clip(1, len(theirs) - 1)
    covered = (np.diff(theirs[:, 0])[after - 1] < 2 * _GAP_S).all(0)
    if covered.sum() < 4 or np.diff(ours[covered, 0]).clip(0, _GAP_S).sum() < _LEAST_S:
        return None
    return np.asarray(np.interp(times, theirs[:, 0], theirs[:, axis]) - ours[:, axis])[:, covered]
