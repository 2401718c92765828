"""Telling when a camera sends one picture over and over."""

from collections import deque

import cv2
import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.pictures import Picture

_SAMPLES = (96, 54)
_SAME_LEVEL, _SAME_SHARE = 1, 0.995  # The rest may be a clock that the camera prints.
_FREEZE_S, _THAW_S = 0.4, 1.0
_FREEZE_SHARE, _THAW_SHARE = 0.75, 0.4  # Of the frames in that time.


class RepeatWatch:
    def __init__(self) -> None:
        self.frozen = False
        self._last: Image | None = None
        self._recent: deque[tuple[float, bool]] = deque()

    def repeats(self, picture: Picture, now_s: float) -> bool:
        """True also for a frozen picture that an encoder has merely coded anew."""
        spots, recent = picture.spots(*_SAMPLES), self._recent
        same = self._last is not None and _alike(spots, self._last)
        self._last = self._last if same else spots
        if recent and now_s < recent[-1][0] - _THAW_S:  # A recording's timestamps have run back.
            self.frozen = False
            recent.clear()
        recent.append((now_s, same))
        window_s = _THAW_S if self.frozen else _FREEZE_S
        while len(recent) > 2 and recent[1][0] <= now_s - window_s:
            recent.popleft()
        if recent[0][0] <= now_s - window_s:
            share = sum(repeat for _, repeat in recent) / len(recent)
            self.frozen = share > (_THAW_SHARE if self.frozen else _FREEZE_SHARE)
        return same or self.frozen


def _alike(one: Image, other: Image) -> bool:
    return bool(np.count_nonzero(cv2.absdiff(one, other) <= _SAME_LEVEL) >= _SAME_SHARE * one.size)
