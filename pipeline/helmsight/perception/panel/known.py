"""A named gauge's instrument. Once it is known, no other takes its place unless it is accepted."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import PAST_END, Status
from helmsight.perception.panel.boxes import SAME_PLACE, overlap
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import HeldFace
from helmsight.perception.panel.followed import FollowedInstrument
from helmsight.perception.panel.instrument import InstrumentReader
from helmsight.perception.panel.memory import GaugeMemory, Given, Markings
from helmsight.perception.panel.region import LastKnownPose, RegionState, RegionTracker
from helmsight.perception.panel.timing import has_lasted
from helmsight.perception.panel.view import PanelView

_STEADY_S = 1.0  # Of answers from one held face, before that is known and remembered.
_RECHECK_S = 60.0  # No face is changed without being hidden, but a recording may be cut.
_REREAD_S = 10.0  # A reader keeps the markings that it learnt, so a new one is asked this often.

_REPLACED = (
    "This is not the instrument that was here before. "
    "If it was replaced, run `helmsight accept --config FILE {name}`."
)
_MOVED = (
    "The picture has changed since it was last read, and nothing shows which instrument it is. "
    "If the camera has moved, aim it back or correct the box."
)


class KnownInstrument(FollowedInstrument):
    def __init__(
        self,
        new_region: Callable[[], RegionTracker],
        new_reader: Callable[[], InstrumentReader],
        given: Given,
        memory: GaugeMemory | None,
    ) -> None:
        """The memory is of a picture of the present size."""
        super().__init__(new_region, new_reader)
        self.memory = memory
        """Of the latest frame that left no doubt."""
        self._given, self._is_only_recalled = given, memory is not None
        self._remembered: LastKnownPose | None = None
        self._steady_s = 0.0
        self._earlier: PanelView | None = None
        """The view when the answers began, and later that of the memory before."""
        self._recognised_s: float | None = None
        """When the face was last compared, if it has been held and has answered ever since."""
        self._is_other_face = False
        self._contradicted_s: float | None = None
        """While the markings are read as others: since when this reader has been heard."""
        if memory:
            self._region.recall(memory)
            self._is_confirmed = True

    @property
    def _markings(self) -> Markings:
        return self.memory.markings if self.memory else Markings()

    def update(self, frame: FrameContext) -> GaugeReading:
        reading = super().update(frame)
        is_answer = _is_answer(reading)
        if self.state is not RegionState.HELD or reading.status == Status.DIAL_MISMATCH:
            self._steady_s = 0.0
        elif is_answer:
            if not self._steady_s and self._region.pose:
                self._earlier = self._region.pose.view
            self._steady_s += frame.weight_s
            if has_lasted(self._steady_s, _STEADY_S):
                self._remember(frame, Markings.of(reading))
        if not is_answer or self.state is not RegionState.HELD:
            self._recognised_s = None
        self._is_only_recalled &= self.state is RegionState.AMBIGUOUS
        return replace(reading, message=_MOVED) if self._is_only_recalled else reading

    def doubt(self) -> None:
        """The latest reading may have been another gauge's, so it counts for nothing."""
        self._steady_s = 0.0

    def _read(self, frame: FrameContext, face: HeldFace | None) -> GaugeReading:
        if self.memory is None or self.memory.face is None:
            return super()._read(frame, face)
        if face is None:
            self._recognised_s = None
        if self._is_other_face and not self._recognises(frame):
            return self._mismatch()
        learnt = self._measure(frame, face)
        # A face that cannot be read may only be covered, and the reader says so.
        if (learnt.template or _is_answer(learnt.reading)) and not self._recognises(frame):
            if learnt.template:
                self._renew_reader()
            return self._mismatch()
        if face is None and frame.is_checkpoint and self._shows_a_stranger(frame):
            return self._mismatch()
        reading = self._take(frame, learnt)
        return self._mismatch() if self._has_other_markings(frame, reading) else reading

    def _recognises(self, frame: FrameContext) -> bool:
        if self._recognised_s is None or has_lasted(frame.now_s - self._recognised_s, _RECHECK_S):
            self._is_other_face = not self._region.shows_its_face(frame.image)
            self._recognised_s = None if self._is_other_face else frame.now_s
        return not self._is_other_face

    def _shows_a_stranger(self, frame: FrameContext) -> bool:
        """A reader that knows the old instrument may make nothing of another, so ask a new one."""
        is_occupied = any(overlap(self.box, box) > SAME_PLACE for box in frame.search.view.boxes)
        if (
            self._recognised_s is None
            and is_occupied
            and not self._region.shows_its_face(frame.image)
        ):
            learnt = self._new_reader().learn(frame, self.box, is_lost=True)
            self._is_other_face = learnt.template is not None
        return self._is_other_face

    def _has_other_markings(self, frame: FrameContext, reading: GaugeReading) -> bool:
        """Two faces may differ in a word or two, which is no more than a needle can hide."""
        known, read = self._markings, Markings.of(reading)
        if self._contradicted_s is None:
            self._contradicted_s = frame.now_s if known.contradicts(read) else None
        elif not known.contradicts(read) and read.completed(known) == read:
            self._contradicted_s = None
        elif has_lasted(frame.now_s - self._contradicted_s, _REREAD_S):
            self._contradicted_s = frame.now_s
            self._renew_reader()
        return self._contradicted_s is not None

    def _mismatch(self) -> GaugeReading:
        blank = self._reader.blank(Status.DIAL_MISMATCH)
        message = _REPLACED.format(name=shlex.quote(blank.name or "NAME"))
        return replace(blank, box=self.box, message=message)

    def _remember(self, frame: FrameContext, read: Markings) -> None:
        pose, template = self._region.pose, self._region.template
        if pose is self._remembered or pose is None or pose.to_image is None or template is None:
            return
        face = replace(template, to_image=pose.to_image, box=pose.box)
        size, markings = (frame.image.shape[1], len(frame.image)), self._markings.completed(read)
        earlier, view = self._earlier, pose.view
        is_fixed = earlier is not None and (earlier is view or earlier.still_shows(view))
        self.memory = GaugeMemory(self._given, size, view, is_fixed, pose.box, face, markings)
        self._remembered, self._earlier = pose, view


def _is_answer(reading: GaugeReading) -> bool:
    return reading.value is not None or reading.fraction is not None or reading.status in PAST_END
