"""One instrument over time: a region that is held, and a reader for what is in it."""

from collections.abc import Callable
from functools import partial

from helmsight.core.arrays import Box
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import HeldFace
from helmsight.perception.panel.instrument import InstrumentReader, Learnt
from helmsight.perception.panel.region import Located, RegionState, RegionTracker
from helmsight.perception.panel.timing import has_lasted

# For this long, or until a later frame shows the same face, a doubt is blamed on the first frames.
_PROBATION_S = 0.6


class FollowedInstrument:
    def __init__(
        self, new_region: Callable[[], RegionTracker], new_reader: Callable[[], InstrumentReader]
    ) -> None:
        self._new_region, self._new_reader = new_region, new_reader
        self._start()

    def _start(self) -> None:
        self._region = self._new_region()
        self._renew_reader()
        self._known_s, self._is_confirmed = 0.0, False

    def _renew_reader(self) -> None:
        self._reader, self._is_readers_face = self._new_reader(), False
        """Whether the template that the region holds came from this reader."""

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
            if not self._is_confirmed and not has_lasted(self._known_s, _PROBATION_S):
                # If its face is in sight, the first frame was sound, and a knock followed it.
                self._is_confirmed = self._region.is_face_in_sight(frame)
            if self._is_confirmed or has_lasted(self._known_s, _PROBATION_S):
                return self._reader.blank(Status.AMBIGUOUS)
            self._start()
            located = self._locate(frame)
        self._is_confirmed |= located.face is not None
        if located.is_elsewhere:
            self._reader.forget_readings()
        reading = self._read(frame, located.face)
        self._known_s += frame.weight_s
        return reading

    def _locate(self, frame: FrameContext) -> Located:
        return self._region.update(frame, partial(self._follows_on, frame))

    def _follows_on(self, frame: FrameContext, face: HeldFace) -> bool:
        return self._is_readers_face and self._reader.follows_on(frame, face)

    def _read(self, frame: FrameContext, face: HeldFace | None) -> GaugeReading:
        return self._take(frame, self._measure(frame, face))

    def _measure(self, frame: FrameContext, face: HeldFace | None) -> Learnt:
        face = face if self._is_readers_face else None
        if face and (reading := self._reader.read(frame, face)):
            return Learnt(reading)
        # The search may raise. It goes first, so that no template is learnt and then not held.
        _ = frame.search
        return self._reader.learn(frame, self.box, is_lost=face is None)

    def _take(self, frame: FrameContext, learnt: Learnt) -> GaugeReading:
        if learnt.template:
            self._region.hold(learnt.template, frame.image, frame.search.view)
            self._is_readers_face = True
        return learnt.reading
