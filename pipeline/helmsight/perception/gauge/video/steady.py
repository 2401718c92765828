"""A needle's place over time, as one steady place and a spread. Units are sweeps of the scale."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from helmsight.perception.panel.timing import SLACK_S

_WINDOW_S = 2.0
# A slow camera's window is longer: a fit needs this many samples, and telling a leap this many.
_LEAST_SAMPLES, _LEAST_RECENT = 16, 12
_MOST_SAMPLES = 256  # A bound for a clock that stands still.
_GAP_S = 0.99  # Frames this far apart stand alone.
_SURPRISE = 0.04
_LEAST_STEP = 0.004
_ESTABLISHED = 6  # Samples that show how the needle is behaving.
_SWINGS = 4  # Crossings of the trend that make a vibration.
_CLEAR_TREND = 3.0  # Standard errors.


@dataclass(frozen=True)
class Steady:
    place: float
    spread: float = 0.0
    sd: float = 0.0
    """Of the place, from the spread."""


class Steadier:
    """A vibration is averaged and a movement followed. A leap waits for the next frame's word."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque(maxlen=_MOST_SAMPLES)
        self._held: tuple[float, float] | None = None

    @property
    def last(self) -> float | None:
        return self._samples[-1][1] if self._samples else None

    def forget_before(self, now_s: float) -> None:
        samples = self._samples
        if samples and not 0 <= now_s - (self._held or samples[-1])[0] < _GAP_S:
            samples.clear()
            self._held = None
        while len(samples) > _LEAST_SAMPLES and samples[0][0] < now_s - _WINDOW_S - SLACK_S:
            samples.popleft()

    def is_surprise(self, place: float, now_s: float) -> bool:
        if not self._samples or abs(place - self._samples[-1][1]) <= _SURPRISE:
            return False
        recent: list[float] = []
        for moment_s, earlier in reversed(self._samples):
            if len(recent) >= _LEAST_RECENT and moment_s < now_s - _WINDOW_S - SLACK_S:
                break
            recent.append(earlier)
        return _beyond(place, recent, _SURPRISE) != 0

    def update(self, place: float, now_s: float) -> Steady | None:
        """None for a leap that is not yet confirmed."""
        self.forget_before(now_s)
        samples, held = self._samples, self._held
        self._held = None
        if self.is_surprise(place, now_s):
            if held is None:
                self._held = now_s, place
                return None
            samples.append(held)
        samples.append((now_s, place))
        moments, path = zip(*samples, strict=True)
        if len(path) >= _ESTABLISHED + 2:
            side = _beyond(place, path[:-2], _LEAST_STEP)
            if side and side == _beyond(path[-2], path[:-2], _LEAST_STEP):
                self._samples = deque(list(samples)[-2:], _MOST_SAMPLES)
                return Steady(place)
        if len(samples) < _ESTABLISHED or moments[0] == now_s:
            return Steady(place)
        mean = sum(path) / len(path)
        times, offsets = np.array(moments) - sum(moments) / len(path), np.array(path) - mean
        slope = times @ offsets / (times @ times)
        residuals = offsets - slope * times
        spread = math.sqrt(residuals @ residuals / len(path))
        # Jitter where a bent path meets the trend is no swing.
        above = residuals[np.abs(residuals) >= 0.7 * spread] > 0
        if np.count_nonzero(above[1:] != above[:-1]) < _SWINGS:
            return Steady(place)
        sd = spread / len(samples) ** 0.5
        if abs(slope) * np.sqrt(times @ times) > _CLEAR_TREND * spread:
            return Steady(float(mean + slope * times[-1]), spread, 2 * sd)
        return Steady(mean, spread, sd)


def _beyond(place: float, earlier: Sequence[float], least: float) -> int:
    """1 or -1 if the place lies well outside the earlier ones on that side, else 0."""
    low, high = min(earlier), max(earlier)
    margin = max(least, 0.6 * (high - low))
    return int(place > high + margin) - int(place < low - margin)
