"""What a kind of instrument provides, to be followed on a panel.

An engine may raise in any of these calls, and the next frame comes all the same. So run the engines
first, and change state after.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from helmsight.core.arrays import Box, Image
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.boxes import Candidate
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import FaceTemplate, HeldFace
from helmsight.perception.panel.window import Size


class Learnt(NamedTuple):
    reading: GaugeReading
    template: FaceTemplate | None = None
    """The face to hold from now on, in place of any other."""


class InstrumentReader(Protocol):
    """Reads one instrument over time. Where it is, and that it is still itself, is not its job."""

    def blank(self, status: Status) -> GaugeReading:
        """The record with no value. It depends on the settings alone."""

    def learn(self, frame: FrameContext, box: Box, *, is_lost: bool) -> Learnt:
        """Read the box as a photo is read.

        `is_lost` says that no face is held there: there is no template yet, or the instrument is
        covered, or it has changed. A reader that can read it all the same gives a template.
        """

    def read(self, frame: FrameContext, face: HeldFace) -> GaugeReading | None:
        """Read a face that is held. None asks for `learn` on this frame."""

    def follows_on(self, frame: FrameContext, face: HeldFace) -> bool:
        """Whether the face shows nearly what it last did. It is asked before `read`.

        A step may be an identical neighbour that a knock has put in its place, so False has the
        whole picture checked first. False is always safe, and costs that time.
        """

    def forget_readings(self) -> None:
        """The instrument was found elsewhere, so the latest readings may have been another's."""


class InstrumentFinder(Protocol):
    """Finds the instruments of one kind in a whole picture."""

    @property
    def likely_score(self) -> float:
        """From which a candidate counts as an instrument, without being read."""

    def find(self, image: Image) -> list[Candidate]: ...

    def confirms(self, image: Image, candidate: Candidate) -> bool:
        """Whether a close look shows an instrument that is worth following."""

    def new_reader(self) -> InstrumentReader:
        """For an instrument about which nothing is given."""


@dataclass(frozen=True)
class NamedGauge:
    """An instrument in the config. A kind that is always given its box needs only the first two."""

    new_reader: Callable[[], InstrumentReader]
    box: Box | None
    image_size: Size | None = None
    """Of the picture that the box was drawn on. Otherwise it belongs to the first one seen."""
    finder: InstrumentFinder | None = None
    """Of its kind. With it, an instrument that has moved by itself is found again too."""
    read_all: Callable[[Image], Sequence[GaugeReading]] | None = None
    """Every instrument of its kind in a picture, each read as if it were this one."""
