"""What is known of a named instrument, as a plain value that can outlast the service."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from helmsight.core.arrays import Box
from helmsight.core.frames import zoom_between
from helmsight.core.records.gauge import GaugeReading
from helmsight.perception.panel.boxes import overlap, zoomed_box
from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.matching import then
from helmsight.perception.panel.view import PanelView
from helmsight.perception.panel.window import Size, resizing

_UNMOVED = 0.8  # The overlap of its boxes: a shift of a tenth of its width.
_SAME_END = 0.25  # Of the span. A needle may hide the last of five numerals.
_LEAST_LANDMARKS = 0.75  # Of those that are remembered.


class Markings(NamedTuple):
    """As much as is known of an instrument's range and unit."""

    min: float | None = None
    max: float | None = None
    unit: str | None = None

    @classmethod
    def of(cls, reading: GaugeReading) -> "Markings":
        return cls(reading.min, reading.max, reading.unit)

    def completed(self, other: "Markings") -> "Markings":
        ends = self if self.max is not None else other
        return Markings(ends.min, ends.max, self.unit or other.unit)

    def contradicts(self, other: "Markings") -> bool:
        if self.unit and other.unit and self.unit != other.unit:
            return True
        if self.min is None or self.max is None or other.min is None or other.max is None:
            return False
        span = max(self.max - self.min, other.max - other.min)
        return max(abs(self.min - other.min), abs(self.max - other.max)) > _SAME_END * span


class Given(NamedTuple):
    """What the config says of an instrument."""

    box: Box | None
    image_size: Size | None
    markings: Markings


@dataclass(frozen=True, eq=False)
class GaugeMemory:
    """One frame in which the instrument was known to be itself."""

    given: Given
    size: Size
    """Of that frame."""
    view: PanelView
    is_fixed: bool
    """Whether the surroundings had stayed as they were for a while before it."""
    box: Box
    face: FaceTemplate | None
    """It lies where the face was in that frame. With none, whichever is there is accepted."""
    markings: Markings
    """As they were read."""

    def without_face(self) -> "GaugeMemory":
        return replace(self, face=None, markings=Markings())

    def under(self, given: Given) -> "GaugeMemory | None":
        """What still holds: a new box says where it is, and a new scale that it was replaced."""
        if (given.box, given.image_size) != (self.given.box, self.given.image_size):
            return None
        return self if given == self.given else replace(self.without_face(), given=given)

    def resized(self, size: Size) -> "GaugeMemory | None":
        """None for a picture of another shape."""
        if size == self.size:
            return self
        zoom = zoom_between(self.size, size)
        if zoom is None:
            return None
        box, face = zoomed_box(self.box, zoom), self.face
        if face:
            face = replace(face, to_image=then(face.to_image, resizing(self.size, size)), box=box)
        return replace(self, size=size, view=self.view.resized(size, zoom), box=box, face=face)

    def lacks(self, newer: "GaugeMemory") -> bool:
        """Whether the newer one knows a face, markings or settings that this one does not."""
        if (self.given, self.size) != (newer.given, newer.size):
            return True
        has_new_face = self.face is None and newer.face is not None
        return has_new_face or self.markings.completed(newer.markings) != self.markings

    def has_moved(self, newer: "GaugeMemory") -> bool:
        return overlap(self.box, newer.box) < _UNMOVED

    def has_aged(self, newer: "GaugeMemory") -> bool:
        """Whether the panel looks different now. A night that hides the labels does not count."""
        then_count, now_count = (np.count_nonzero(x.view.is_landmark) for x in (self, newer))
        is_as_rich = now_count >= _LEAST_LANDMARKS * then_count
        return bool(is_as_rich and not self.view.still_shows(newer.view))
