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
from helmsight.perception.panel.boxes import SAME_PLACE, overlap
from helmsight.perception.panel.context import FrameContext, Search
from helmsight.perception.panel.followed import FollowedInstrument
from helmsight.perception.panel.instrument import InstrumentFinder, NamedGauge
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
        self._given_box = gauge.box
        self.followed: FollowedInstrument | None = None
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
        here, there = self._given_box, other._given_box
        is_shared = here and there and overlap(here, there) > SAME_PLACE
        return other is not self and other.kind is self.kind and not is_shared

    def resize(self, old: Size | None, new: Size) -> Box | None:
        """Let go of the instrument. Returns its box in a picture of the new size."""
        if spot := self.spot:
            self.gauge = replace(self.gauge, box=spot.box, image_size=old)
        elif self.followed:
            self.fault = Status.AMBIGUOUS
        self.followed = self._pivot_offset = None
        if self.gauge.box is None or self.fault is Status.AMBIGUOUS:
            return None
        drawn_on = self.gauge.image_size or new
        left, top, right, bottom = self.gauge.box
        self.gauge = replace(self.gauge, image_size=drawn_on)
        zoom = zoom_between(drawn_on, new)
        self.fault = Status.WRONG_RESOLUTION if zoom is None else None
        return None if zoom is None else (zoom * left, zoom * top, zoom * right, zoom * bottom)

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

    @property
    def followed(self) -> list[FollowedInstrument]:
        return [slot.followed for slot in self._slots if slot.followed]

    def blank(self, status: Status) -> list[GaugeReading]:
        return [slot.blank(status) for slot in self._slots]

    def resize(self, old: Size | None, new: Size) -> None:
        for slot in self._slots:
            if box := slot.resize(old, new):
                self._follow(slot, box)

    def update(self, frame: FrameContext) -> list[GaugeReading]:
        """A record for each gauge, in their order."""
        # Those that have a place go first, so that what they hold in this frame is known.
        readings = {slot: slot.update(frame) for slot in self._slots if not slot.is_waiting}
        if waiting := [slot for slot in self._slots if slot.is_waiting]:
            options = {slot: self._free_for(slot, frame) for slot in waiting}
            for slot, spot in assign(options).items():
                self._follow(slot, spot.box)
            readings |= {slot: slot.update(frame) for slot in waiting}
        for slot in _sharing(readings):
            readings[slot] = replace(slot.blank(Status.AMBIGUOUS), message=_SHARED)
        return [readings[slot] for slot in self._slots]

    def _follow(self, slot: _Slot, box: Box) -> None:
        finder = slot.gauge.finder
        new_region = partial(
            RegionTracker,
            box,
            is_findable=finder is not None and type(finder) is type(self._finder),
            is_contested=partial(self._is_contested, slot),
        )
        slot.followed = FollowedInstrument(new_region, slot.gauge.new_reader)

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
