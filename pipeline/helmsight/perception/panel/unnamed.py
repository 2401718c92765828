"""The instruments that no gauge in the config has. They are found unaided, and numbered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from helmsight.core.arrays import Box
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.boxes import SAME_PLACE, overlap, reading_order
from helmsight.perception.panel.context import FrameContext, Search
from helmsight.perception.panel.followed import FollowedInstrument
from helmsight.perception.panel.instrument import InstrumentFinder
from helmsight.perception.panel.region import RegionState, RegionTracker
from helmsight.perception.panel.timing import has_lasted

_FORGET_S = 3.0
_ON_BOX = 0.3  # The overlap from which a candidate is an instrument that is already followed.


@dataclass
class _Found:
    number: int
    followed: FollowedInstrument
    seen_s: float


class UnnamedInstruments:
    def __init__(self, finder: InstrumentFinder) -> None:
        self._finder, self._blank = finder, finder.new_reader().blank
        self._found: tuple[_Found, ...] = ()
        """It is only ever replaced whole, since `blank` reads it from other threads."""
        self._last_number = 0
        self._browsed: Search | None = None

    @property
    def followed(self) -> list[FollowedInstrument]:
        return [found.followed for found in self._found]

    def blank(self, status: Status) -> list[GaugeReading]:
        return [replace(self._blank(status), dial=found.number) for found in self._found]

    def clear(self) -> None:
        self._found = ()

    def update(
        self, frame: FrameContext, named: Sequence[FollowedInstrument]
    ) -> list[GaugeReading]:
        taken = [other.box for other in named if other.state is not RegionState.AMBIGUOUS]
        kept: list[tuple[_Found, GaugeReading]] = []
        for found in self._found:
            followed = found.followed
            reading = followed.update(frame)
            if followed.state is RegionState.HELD or reading.status != Status.NO_DIAL:
                found.seen_s = frame.now_s
            is_gone = has_lasted(frame.now_s - found.seen_s, _FORGET_S)
            is_taken = any(overlap(followed.box, box) >= SAME_PLACE for box in taken)
            if not (is_gone or is_taken or followed.state is RegionState.AMBIGUOUS):
                kept.append((found, reading))
                taken.append(followed.box)
        is_urgent = len(kept) < len(self._found) or not (named or self._found)
        if is_urgent or (frame.is_checkpoint and frame.search is not self._browsed):
            kept += self._discover(frame, taken)
        self._found = tuple(found for found, _ in kept)
        return [replace(reading, dial=found.number) for found, reading in kept]

    def _discover(
        self, frame: FrameContext, taken: Sequence[Box]
    ) -> list[tuple[_Found, GaugeReading]]:
        boxes = [
            candidate.box
            for candidate in frame.search.candidates
            if all(overlap(candidate.box, box) < _ON_BOX for box in taken)
            and self._finder.confirms(frame.image, candidate)
        ]
        new = []
        for number, index in enumerate(reading_order(boxes), self._last_number + 1):
            new_region = partial(RegionTracker, boxes[index], is_findable=True)
            followed = FollowedInstrument(new_region, self._finder.new_reader)
            new.append((_Found(number, followed, frame.now_s), followed.update(frame)))
        # Only now, so that a frame on which an engine fails is browsed again.
        self._browsed, self._last_number = frame.search, self._last_number + len(new)
        return new
