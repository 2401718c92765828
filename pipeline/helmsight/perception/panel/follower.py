"""All the dials of one camera: those that are named, and those found unaided."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.core.engine import Engine
from helmsight.core.results import Box, GaugeReading
from helmsight.perception.gauge.finder import overlap, reading_order
from helmsight.perception.gauge.reader import DialReader, is_dial
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.panel.scene import SAME_PLACE
from helmsight.perception.panel.sight import Memory, Sight
from helmsight.perception.panel.track import Track

_CHECK_S, _CHECK_FRAMES = 1.0, 5
_SEARCH_S = 10.0  # Even a picture that stays the same is searched this often.
_FORGET_S = 3.0
_ON_BOX = 0.3  # Overlap.


@dataclass
class _Found:
    number: int
    track: Track
    seen_s: float


class PanelFollower:
    def __init__(
        self, named: Sequence[DialSetup], reader: DialReader, needle: Engine, *, discover: bool
    ) -> None:
        self._setups, self._discover = list(named), discover
        self._reader, self._needle = reader, needle
        self._size: tuple[int, int] | None = None
        self._numbers = count(1)
        self._named: dict[int, Track] = {}
        self._unplaceable: set[int] = set()
        self._placed: dict[str | None, tuple[Memory, Box | str]] = {}
        self._found: list[_Found] = []
        self._memory: Memory | None = None
        self._browsed: Memory | None = None
        self._checked_s = self._searched_s = -math.inf
        self._unchecked = _CHECK_FRAMES

    def update(self, image: Image, now_s: float) -> list[GaugeReading]:
        """A record for each named dial, then one for each other; or one `no_dial`."""
        sight = self._sight(image, now_s)
        readings = [self._read_named(index, sight) for index in range(len(self._setups))]
        if self._discover:
            readings += self._read_found(sight)
        self._memory = sight.memory
        return readings or [reading_of(DialSetup(), None, "no_dial")]

    def _sight(self, image: Image, now_s: float) -> Sight:
        size = image.shape[1], len(image)
        if size != self._size:
            self._resize(size)
        self._unchecked += 1
        waited_s = abs(now_s - self._checked_s)
        is_checkpoint = waited_s >= _CHECK_S and self._unchecked >= _CHECK_FRAMES
        if is_checkpoint:
            self._checked_s, self._unchecked = now_s, 0
            if abs(now_s - self._searched_s) >= _SEARCH_S:
                self._memory, self._searched_s = None, now_s
        boxes = [track.box for track in self._tracks()]
        finder = self._reader.finder
        return Sight(image, now_s, finder, self._memory, boxes, is_checkpoint=is_checkpoint)

    def _resize(self, size: tuple[int, int]) -> None:
        """Start afresh. A box belongs to the first picture, unless its own size is given."""
        for index, setup in enumerate(self._setups):
            track, old = self._named.get(index), self._size
            if track and old and not track.in_doubt:
                self._setups[index] = replace(setup, box=track.box, image_size=old)
            elif setup.box and setup.image_size is None:
                self._setups[index] = replace(setup, image_size=size)
        self._unplaceable |= {index for index, track in self._named.items() if track.in_doubt}
        self._named, self._found, self._memory, self._size = {}, [], None, size
        self._checked_s, self._unchecked = -math.inf, _CHECK_FRAMES

    def _tracks(self) -> list[Track]:
        return [*self._named.values(), *(found.track for found in self._found)]

    def _read_named(self, index: int, sight: Sight) -> GaugeReading:
        setup = self._setups[index]
        if index not in self._named:
            box = "ambiguous" if index in self._unplaceable else self._first_box(setup, sight)
            if isinstance(box, str):
                return reading_of(setup, None, box)
            self._named[index] = Track(setup, box, self._reader, self._needle)
        return self._named[index].update(sight)

    def _first_box(self, setup: DialSetup, sight: Sight) -> Box | str:
        """The box given; with none, that of the only dial which fits what is given."""
        if setup.box:
            return setup.box_at((sight.image.shape[1], len(sight.image))) or "wrong_resolution"
        if sight.searched is not self._placed.get(setup.name, (None,))[0]:
            studies = [s.reading for s in self._reader.read(sight.image, setup) if s.reading.box]
            others = ("range_mismatch", "unit_mismatch", "dial_mismatch")
            boxes = [r.box for r in studies if r.box and r.status not in others]
            fault = "ambiguous" if boxes else studies[0].status if studies else "no_dial"
            self._placed[setup.name] = sight.searched, boxes[0] if len(boxes) == 1 else fault
        return self._placed[setup.name][1]

    def _read_found(self, sight: Sight) -> list[GaugeReading]:
        readings: dict[int, GaugeReading] = {}
        held = [track.box for track in self._named.values() if not track.in_doubt]
        kept = []
        for found in self._found:
            reading = found.track.update(sight)
            if not found.track.lost or reading.status != "no_dial":
                found.seen_s = sight.now_s
            box = found.track.box
            present = not found.track.in_doubt and abs(sight.now_s - found.seen_s) < _FORGET_S
            if present and all(overlap(box, other) < SAME_PLACE for other in held):
                kept.append(found)
                held.append(box)
                readings[found.number] = reading
        stale = len(kept) < len(self._found) or not self._tracks()
        if (sight.is_checkpoint or stale) and (stale or sight.searched is not self._browsed):
            self._browsed = sight.searched
            for box in self._new_dials(sight, held):
                track = Track(DialSetup(), box, self._reader, self._needle)
                kept.append(_Found(next(self._numbers), track, sight.now_s))
                readings[kept[-1].number] = track.update(sight)
        self._found = kept
        return [replace(reading, dial=number) for number, reading in readings.items()]

    def _new_dials(self, sight: Sight, held: Sequence[Box]) -> list[Box]:
        boxes = [
            candidate.box
            for candidate in sight.searched.candidates
            if all(overlap(candidate.box, box) < _ON_BOX for box in held)
            and is_dial(self._reader.study(sight.image, candidate.box, DialSetup()), candidate)
        ]
        return [boxes[index] for index in reading_order(boxes)]
