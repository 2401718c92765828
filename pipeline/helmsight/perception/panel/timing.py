"""Counting seconds and not frames, so that a fast replay behaves as the boat does."""

import math
from dataclasses import dataclass

FRAME_S = 0.2
"""Between two frames aboard."""
SLACK_S = 0.015
"""Time stamps jitter, so a wait is over this much early."""

_CHECK_S = 1.0
_SEARCH_S = 10.0


def has_lasted(elapsed_s: float, duration_s: float) -> bool:
    """A clock that was set back ends a wait too."""
    return abs(elapsed_s) >= duration_s - SLACK_S


@dataclass(frozen=True)
class Schedule:
    """When the work that is not done on every frame was last done."""

    frame_s: float = -math.inf
    checked_s: float = -math.inf
    searched_s: float = -math.inf
    audited_s: float = -math.inf

    def weight_s(self, now_s: float) -> float:
        """The time that a frame stands for. One frame after a gap is still only one frame."""
        elapsed_s = now_s - self.frame_s
        return elapsed_s if 0 < elapsed_s < FRAME_S else FRAME_S

    def is_check_due(self, now_s: float) -> bool:
        """Of who is who, though nothing seems to have changed."""
        return has_lasted(now_s - self.checked_s, _CHECK_S)

    def is_search_due(self, now_s: float) -> bool:
        """Even a picture that stays the same is searched now and then."""
        return self.is_check_due(now_s) and has_lasted(now_s - self.searched_s, _SEARCH_S)

    def is_audit_free(self, now_s: float) -> bool:
        return has_lasted(now_s - self.audited_s, FRAME_S)

    def after(self, now_s: float, *, audited: bool) -> "Schedule":
        """Once a frame has done all that was due."""
        return Schedule(
            now_s,
            now_s if self.is_check_due(now_s) else self.checked_s,
            now_s if self.is_search_due(now_s) else self.searched_s,
            now_s if audited else self.audited_s,
        )
