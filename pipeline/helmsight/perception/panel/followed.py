"""One instrument over time: a region that is held, and a reader for what is in it."""

from collections.abc import Callable
from functools import partial

from helmsight.core.arrays import Box
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.instrument import InstrumentReader
from helmsight.perception.panel.region import Located, RegionState, RegionTracker
from helmsight.perception.panel.timing import has_lasted

# For this long, or until a second frame shows the same face, a doubt is blamed on the first frames.
_PROBATION_S = 0.6


class FollowedInstrument:
    def __init__(
        self, new_region: Callable[[], RegionTracker], new_reader: Callable[[], InstrumentReader]
    ) -> None:
        self._new_region, self._new_reader = new_region, new_reader
        self._start()

    def _start(self) -> None:
        self._region, self._reader = self._new_region(), self._new_reader()
        self._known_s, self._is_confirmed = 0.0, False

    @property
    def box(self) -> Box:
        return self._region.box

    @property
    def state(self) -> RegionState:
        return self._region.state

    @property
    def is_findable(self) -> bool:
        return self._region.is_findable

    def update(self, frame: FrameContext) -> GaugeReading:
        located = self._locate(frame)
        if self.state is RegionState.AMBIGUOUS:
            if self._is_confirmed or has_lasted(self._known_s, _PROBATION_S):
                return self._reader.blank(Status.AMBIGUOUS)
            self._start()
            located = self._locate(frame)
        self._is_confirmed |= located.face is not None
        if located.is_elsewhere:
            self._reader.forget_readings()
        reading = self._reader.read(frame, located.face) if located.face else None
        reading = reading or self._learn(frame)
        self._known_s += frame.weight_s
        return reading

    def _locate(self, frame: FrameContext) -> Located:
        return self._region.update(frame, partial(self._reader.follows_on, frame))

    def _learn(self, frame: FrameContext) -> GaugeReading:
        # The search may raise. It goes first, so that no template is learnt and then not held.
        view = frame.search.view
        is_lost = self.state is RegionState.LOST
        reading, template = self._reader.learn(frame, self.box, is_lost=is_lost)
        if template:
            self._region.hold(template, frame.image, view)
        return reading
