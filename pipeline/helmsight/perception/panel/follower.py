"""All the instruments of one camera: those that are named, and those found unaided."""

from collections.abc import Sequence
from dataclasses import replace

from helmsight.core.arrays import Image
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.boxes import SAME_PLACE, overlap
from helmsight.perception.panel.context import FrameContext, Search
from helmsight.perception.panel.instrument import InstrumentFinder, NamedGauge
from helmsight.perception.panel.named import NamedInstruments
from helmsight.perception.panel.timing import Schedule
from helmsight.perception.panel.unnamed import UnnamedInstruments
from helmsight.perception.panel.view import PanelView
from helmsight.perception.panel.window import Size


class PanelFollower:
    def __init__(
        self, named: Sequence[NamedGauge], discover: InstrumentFinder | None = None
    ) -> None:
        """With `discover`, the instruments that it finds and no named gauge has are read too."""
        self._finder = discover or next((gauge.finder for gauge in named if gauge.finder), None)
        self.named = NamedInstruments(named, self._finder)
        self._unnamed = UnnamedInstruments(discover) if discover else None
        self._size: Size | None = None
        self._schedule = Schedule()
        self._last_search: Search | None = None

    def update(self, image: Image, now_s: float) -> list[GaugeReading]:
        """A record for each named gauge, then one for each other instrument; or one `no_dial`.

        An engine's error passes through, and the next frame does what this one left undone.
        """
        size = image.shape[1], len(image)
        if size != self._size:
            self._resize(size)
        frame = FrameContext(image, now_s, self._schedule, self._last_search, self._search)
        readings = self.named.update(frame)
        if self._unnamed:
            readings += self._unnamed.update(frame, self.named.followed)
        self._schedule = self._schedule.after(now_s, audited=frame.audited)
        self._last_search = frame.last_search
        return readings or [GaugeReading(status=Status.NO_DIAL)]

    def blank(self, status: Status) -> list[GaugeReading]:
        """The records of `update`, with no value. It changes nothing: any thread may call it."""
        unnamed = self._unnamed.blank(status) if self._unnamed else []
        return self.named.blank(status) + unnamed or [GaugeReading(status=status)]

    def _resize(self, size: Size) -> None:
        """Start afresh, from where the named instruments last were."""
        self.named.resize(size)
        if self._unnamed:
            self._unnamed.clear()
        self._size, self._schedule, self._last_search = size, Schedule(), None

    def _search(self, image: Image, view: PanelView) -> Search:
        followed = self.named.followed + (self._unnamed.followed if self._unnamed else [])
        view = replace(view, regions=[each.box for each in followed if not each.is_findable])
        if self._finder is None:
            return Search(view, [])
        known = [each.box for each in followed if each.is_findable]
        candidates = self._finder.find(image)
        boxes = [
            candidate.box
            for candidate in candidates
            if candidate.score >= self._finder.likely_score
            or any(overlap(candidate.box, box) > SAME_PLACE for box in known)
        ]
        return Search(replace(view, boxes=boxes), candidates)
