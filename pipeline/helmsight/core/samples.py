"""What enters the pipeline beside frames: other sensors' readings, and the passing of time."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Sample:
    """A subclass's fields are numbers or text, so that the black box can keep them as JSON."""

    type: ClassVar[str]

    source: str = ""
    """The output that it was heard on, or a bag's topic."""
    time_s: float = 0.0
    clock_s: float
    """These two are as a frame's."""


@dataclass(frozen=True, kw_only=True)
class Tick(Sample):
    """Time has come this far: by the service's clock, or by that of the camera in `source`."""

    type: ClassVar[str] = "tick"


@dataclass(frozen=True, kw_only=True)
class Start(Sample):
    """In a black box: the service started here, knowing only what is `Remembered`."""

    type: ClassVar[str] = "start"


@dataclass(frozen=True, kw_only=True)
class AttitudeSample(Sample):
    type: ClassVar[str] = "attitude"

    roll_deg: float | None = None
    pitch_deg: float | None = None


@dataclass(frozen=True, kw_only=True)
class Remembered(Sample):
    """What the service keeps of a gauge on the camera in `source`. It counts before any frame."""

    type: ClassVar[str] = "remembered"

    gauge: str
    text: str | None
    """As in its file. None if there is no longer one."""


@dataclass(frozen=True, kw_only=True)
class Accepted(Sample):
    """From this time on, a gauge on the camera in `source` has whichever face is in its place."""

    type: ClassVar[str] = "accepted"

    gauge: str
    afresh: bool
    """Whether that place is the config's again."""


SAMPLE_TYPES: dict[str, type[Sample]] = {
    kind.type: kind for kind in (Tick, Start, AttitudeSample, Remembered, Accepted)
}
