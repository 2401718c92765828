"""Whether a live camera's frames are as new as they seem."""

import math
from collections import deque

import cv2

from helmsight.core.arrays import Image

_DRIFT = 2e-4  # The most that two crystals differ by.
_FIRST_FRAMES = 30

_SAMPLES = (96, 54)
_SAME_LEVEL, _SAME_SHARE = 1, 0.995  # The rest may be a clock that the camera prints.
_FREEZE_S, _THAW_S = 0.4, 1.0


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


class RepeatWatch:
    """Tells when a camera sends one picture over and over."""

    def __init__(self) -> None:
        self.frozen = False
        self._last: Image | None = None
        self._recent: deque[tuple[float, bool]] = deque()

    def repeats(self, image: Image, now_s: float) -> bool:
        """True also for a frozen picture that an encoder has merely coded anew."""
        samples = cv2.resize(image, _SAMPLES, interpolation=cv2.INTER_NEAREST)
        same = self._last is not None and bool(
            (cv2.absdiff(samples, self._last) <= _SAME_LEVEL).mean() >= _SAME_SHARE
        )
        self._last = self._last if same else samples
        recent = self._recent
        recent.append((now_s, same))
        window_s = _THAW_S if self.frozen else _FREEZE_S
        while len(recent) > 2 and recent[1][0] <= now_s - window_s:
            recent.popleft()
        if recent[0][0] <= now_s - window_s:
            share = sum(repeat for _, repeat in recent) / len(recent)
            self.frozen = share > (0.4 if self.frozen else 0.75)
        return same or self.frozen
