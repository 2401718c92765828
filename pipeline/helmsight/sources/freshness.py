"""Whether a live camera's frames are as new as they seem."""

import math

_DRIFT = 2e-4  # The most that two crystals differ by.
_FIRST_FRAMES = 30


class RemoteClock:
    """Takes the drift of a camera's own clock out of its frames' ages, and leaves delays in."""

    def __init__(self) -> None:
        self._count = 0
        self._first_s = self._floor_s = math.inf
        self._then_s = 0.0

    def age_s(self, apparent_s: float, now_s: float) -> float:
        self._floor_s = min(self._floor_s + _DRIFT * (now_s - self._then_s), apparent_s)
        self._count, self._then_s = self._count + 1, now_s
        if self._count <= _FIRST_FRAMES:
            self._first_s = max(self._floor_s, 0)
        return apparent_s - self._floor_s + self._first_s
