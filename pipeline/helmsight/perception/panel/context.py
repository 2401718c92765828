"""One frame, and what its instruments may need to know about the whole of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from helmsight.core.arrays import Array, Image
from helmsight.perception.panel.boxes import Candidate
from helmsight.perception.panel.motion import camera_motions
from helmsight.perception.panel.timing import Schedule
from helmsight.perception.panel.view import PanelView


@dataclass(eq=False)
class Search:
    """What was found in a picture. It holds for as long as the picture stays the same."""

    view: PanelView
    candidates: list[Candidate]
    motions: dict[PanelView, list[Array]] = field(default_factory=dict)
    """Of the camera, since each earlier view that was asked about."""


class FrameContext:
    """Nothing is worked out until an instrument asks, so a still panel costs no search."""

    def __init__(
        self,
        image: Image,
        now_s: float,
        schedule: Schedule,
        last_search: Search | None,
        run_search: Callable[[Image, PanelView], Search],
    ) -> None:
        self.image, self.now_s = image, now_s
        self.weight_s = schedule.weight_s(now_s)
        """The time that this frame stands for. Add it up, in place of counting frames."""
        self.is_checkpoint = schedule.is_check_due(now_s)
        self.last_search = None if schedule.is_search_due(now_s) else last_search
        self.audited = False
        self._is_audit_free = schedule.is_audit_free(now_s)
        self._run_search = run_search

    @cached_property
    def search(self) -> Search:
        view = PanelView.of(self.image)
        if self.last_search is None or not self.last_search.view.still_shows(view):
            self.last_search = self._run_search(self.image, view)
        return self.last_search

    def camera_motions(self, before: PanelView) -> list[Array]:
        known = self.search.motions
        if before not in known:
            known[before] = camera_motions(before, self.search.view)
        return known[before]

    def take_audit(self) -> bool:
        """True at most once in `FRAME_S`, so that slow checks fall on different frames."""
        if self.audited or not self._is_audit_free:
            return False
        self.audited = True
        return True
