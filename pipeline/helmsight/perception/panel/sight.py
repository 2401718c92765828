"""One frame, and what its dials may need to know about the whole of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.results import Box
from helmsight.perception.gauge.finder import LIKELY, Candidate, find_dials, overlap
from helmsight.perception.panel.scene import SAME_PLACE, View, camera_motions, dial_motions


@dataclass
class Memory:
    """The last search of the picture. It holds for as long as the picture stays the same."""

    view: View
    candidates: list[Candidate]
    motions: dict[View, list[Array]]


class Sight:
    """Nothing is worked out until a dial asks, so a still panel costs no search."""

    def __init__(
        self,
        image: Image,
        now_s: float,
        finder: Engine,
        memory: Memory | None,
        dials: Sequence[Box],
        *,
        is_checkpoint: bool,
    ) -> None:
        self.image, self.now_s, self.is_checkpoint = image, now_s, is_checkpoint
        self.memory = memory
        self._finder, self._dials = finder, dials
        self._audited = False

    @cached_property
    def searched(self) -> Memory:
        view = View.of(self.image)
        if self.memory is None or not self.memory.view.still_shows(view):
            candidates = find_dials(self._finder, self.image)
            boxes = [
                found.box
                for found in candidates
                if found.score >= LIKELY
                or any(overlap(found.box, box) > SAME_PLACE for box in self._dials)
            ]
            self.memory = Memory(replace(view, boxes=boxes), candidates, {})
        return self.memory

    @property
    def view(self) -> View:
        return self.searched.view

    def motions(self, before: View, box: Box) -> list[Array]:
        """Each distinct way in which the dial that was in `box` may have moved since."""
        known = self.searched.motions
        if before not in known:
            known[before] = camera_motions(before, self.view)
        return dial_motions(before, self.view, known[before], box)

    def take_audit(self) -> bool:
        """True once, so that the dials' slow checks fall on different frames."""
        free, self._audited = not self._audited, True
        return free
