"""The gauges in the config. None takes an instrument that may be another's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from helmsight.core.arrays import Box, Point
from helmsight.core.frames import zoom_between
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.assignment import Spot, assign
from helmsight.perception.panel.boxes import SAME_PLACE, overlap, zoomed_box
from helmsight.perception.panel.context import FrameContext, Search
from helmsight.perception.panel.followed import FollowedInstrument
from helmsight.perception.panel.instrument import InstrumentFinder, NamedGauge
from helmsight.perception.panel.known import KnownInstrument
from helmsight.perception.panel.memory import GaugeMemory, Given, Markings
from helmsight.perception.panel.region import RegionState, RegionTracker
from helmsight.perception.panel.window import Size

# What a reader says of a box that does not hold its instrument.
_MISMATCHES = (Status.RANGE_MISMATCH, Status.UNIT_MISMATCH, Status.DIAL_MISMATCH)
_ABSENT = (Status.NO_DIAL, Status.BOX_OUTSIDE, *_MISMATCHES)
_SHARED = "Another named gauge is on this same instrument. Give each the box of its own."


class _Slot:
    """A named gauge, and the instrument that it has, if any."""

    def __init__(self, gauge: NamedGauge) -> None:
        reader = gauge.new_reader()
        self.gauge, self.blank, self.kind = gauge, reader.blank, type(reader)
        record = reader.blank(Status.LEARNING)
        self.name = record.name
        self.given = Given(gauge.box, gauge.image_size, Markings.of(record))
        self.memory: GaugeMemory | None = None
        """It is only ever replaced whole, since other threads read it."""
        self.followed: KnownInstrument | None = None
        self.fault: Status | None = None
        """Why it cannot be placed, though it has or had a box."""
        self._pivot_offset: Point | None = None
        self._all_read: tuple[Search, Sequence[GaugeReading]] | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether it has no box, and may be given one."""
        return self.followed is None and self.fault is None

    @property
    def spot(self) -> Spot | None:
        """None while it is not known where its instrument is."""
        if self.followed is None or self.followed.state is RegionState.AMBIGUOUS:
            return None
        box, offset = self.followed.box, self._pivot_offset
        return Spot(box, offset and (box[0] + offset[0], box[1] + offset[1]))

    def is_rival(self, other: "_Slot") -> bool:
        """Gauges that were given one box are meant to share it, as for two rings or two limits."""
        here, there = self.given.box, other.given.box
        is_shared = here and there and overlap(here, there) > SAME_PLACE
        return other is not self and other.kind is self.kind and not is_shared

    def resize(self, old: Size | None, new: Size) -> Box | None:
        """Let go of the instrument. Returns its box in a picture of the new size."""
        if self.memory:
            memory, self.followed, self._pivot_offset = self.memory.resized(new), None, None
            self.fault = None if memory else Status.WRONG_RESOLUTION
            return memory.box if memory else None
        if spot := self.spot:
            self.gauge = replace(self.gauge, box=spot.box, image_size=old)
        elif self.followed:
            self.fault = Status.AMBIGUOUS
        self.followed = self._pivot_offset = None
        if self.gauge.box is None or self.fault is Status.AMBIGUOUS:
            return None
        drawn_on = self.gauge.image_size or new
        box = self.gauge.box
        self.gauge = replace(self.gauge, image_size=drawn_on)
        zoom = zoom_between(drawn_on, new)
        self.fault = Status.WRONG_RESOLUTION if zoom is None else None
        return None if zoom is None else zoomed_box(box, zoom)

    def forget(self) -> None:
        """Be as before the first frame, with no memory."""
        self.gauge = replace(self.gauge, box=self.given.box, image_size=self.given.image_size)
        self.memory = self.followed = self.fault = None

    def update(self, frame: FrameContext) -> GaugeReading:
        if self.followed is None:
            return self.blank(self.fault or self._why_unplaced(frame))
        reading, box = self.followed.update(frame), self.followed.box
        # Kept for the frames whose record has no pivot, such as an outlier's.
        if reading.pivot:
            self._pivot_offset = reading.pivot[0] - box[0], reading.pivot[1] - box[1]
        return reading

    def fitting(self, frame: FrameContext) -> list[Spot]:
        """The instruments in the picture that do not contradict its settings."""
        readings = self._read_all(frame)
        return [Spot(x.box, x.pivot) for x in readings if x.box and x.status not in _MISMATCHES]

    def _why_unplaced(self, frame: FrameContext) -> Status:
        if self.fitting(frame):
            return Status.AMBIGUOUS
        statuses = [Status(reading.status) for reading in self._read_all(frame) if reading.box]
        return statuses[0] if statuses else Status.NO_DIAL

    def _read_all(self, frame: FrameContext) -> Sequence[GaugeReading]:
        if self.gauge.read_all is None:
            return ()
        if self._all_read is None or self._all_read[0] is not frame.search:
            self._all_read = frame.search, self.gauge.read_all(frame.image)
        return self._all_read[1]


class NamedInstruments:
    def __init__(self, gauges: Sequence[NamedGauge], finder: InstrumentFinder | None) -> None:
        self._slots, self._finder = tuple(map(_Slot, gauges)), finder
        self._size: Size | None = None

    @property
    def followed(self) -> list[FollowedInstrument]:
        return [slot.followed for slot in self._slots if slot.followed]

    def blank(self, status: Status) -> list[GaugeReading]:
        return [slot.blank(status) for slot in self._slots]

    def memories(self) -> dict[str, GaugeMemory]:
        """By the gauge's name. Any thread may ask."""
        return {x.name: memory for x in self._slots if x.name and (memory := x.memory)}

    def recall(self, name: str, memory: GaugeMemory | None) -> None:
        """Take up what an earlier run knew. Once a frame has been seen, that is known better."""
        for slot in self._slots:
            if slot.name == name and self._size is None:
                slot.memory = memory.under(slot.given) if memory else None

    def accept(self, name: str, *, afresh: bool) -> None:
        """Take whichever face is now in its place; `afresh`, in the place that the config gives."""
        for slot in self._slots:
            if slot.name != name:
                continue
            if afresh:
                slot.forget()
            elif slot.memory:
                slot.memory = slot.memory.without_face()
            if self._size and (afresh or slot.memory):
                self._place(slot, self._size, self._size)

    def resize(self, new: Size) -> None:
        old, self._size = self._size, new
        for slot in self._slots:
            self._place(slot, old, new)

    def _place(self, slot: _Slot, old: Size | None, new: Size) -> None:
        if box := slot.resize(old, new):
            self._follow(slot, box, slot.memory.resized(new) if slot.memory else None)

    def update(self, frame: FrameContext) -> list[GaugeReading]:
        """A record for each gauge, in their order."""
        # Those that have a place go first, so that what they hold in this frame is known.
        readings = {slot: slot.update(frame) for slot in self._slots if not slot.is_waiting}
        if waiting := [slot for slot in self._slots if slot.is_waiting]:
            options = {slot: self._free_for(slot, frame) for slot in waiting}
            for slot, spot in assign(options).items():
                self._follow(slot, spot.box)
            readings |= {slot: slot.update(frame) for slot in waiting}
        sharing = _sharing(readings)
        for slot in self._slots:
            if slot in sharing:
                readings[slot] = replace(slot.blank(Status.AMBIGUOUS), message=_SHARED)
                if slot.followed:
                    slot.followed.doubt()
            elif slot.followed:
                slot.memory = slot.followed.memory
        return [readings[slot] for slot in self._slots]

    def _follow(self, slot: _Slot, box: Box, memory: GaugeMemory | None = None) -> None:
        finder = slot.gauge.finder
        new_region = partial(
            RegionTracker,
            box,
            is_findable=finder is not None and type(finder) is type(self._finder),
            is_contested=partial(self._is_contested, slot),
        )
        slot.followed = KnownInstrument(new_region, slot.gauge.new_reader, slot.given, memory)

    def _rivals(self, slot: _Slot) -> list[_Slot]:
        return list(filter(slot.is_rival, self._slots))

    def _free_for(self, slot: _Slot, frame: FrameContext) -> list[Spot]:
        """What fits it, less what another gauge holds, or may have lost track of."""
        taken = []
        for other in self._rivals(slot):
            if spot := other.spot:
                taken.append(spot)
            elif not other.is_waiting:
                taken += other.fitting(frame)
        return [spot for spot in slot.fitting(frame) if not any(map(spot.is_same, taken))]

    def _is_contested(self, slot: _Slot, box: Box) -> bool:
        """Whether an instrument that has appeared in the box may be another gauge's."""
        return any(
            other.is_waiting or (other.followed and overlap(other.followed.box, box) > SAME_PLACE)
            for other in self._rivals(slot)
        )


def _sharing(readings: dict[_Slot, GaugeReading]) -> set[_Slot]:
    """The gauges that are on one instrument with another. Nothing says which of them is right."""
    claims = [
        (slot, spot)
        for slot, reading in readings.items()
        if reading.status not in _ABSENT and (spot := slot.spot)
    ]
    return {
        slot
        for (one, here), (other, there) in combinations(claims, 2)
        if one.is_rival(other) and here.is_same(there)
        for slot in (one, other)
    }
