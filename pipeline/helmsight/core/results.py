"""What Helmsight measures. The fields are those of the JSON records (see docs/outputs.md)."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from helmsight.core.arrays import Array

OK = "ok"
PAST_END = {"under_range": -1, "over_range": 1}
"""The statuses of a needle beyond its scale, and on which side."""

OBSTACLE, WATER, SKY = 0, 1, 2
UNKNOWN = 255
"""In a labelled mask."""

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels."""

Point = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Result:
    type: ClassVar[str]
    source: str | None = None
    time_s: float | None = None
    status: str = OK
    message: str | None = None
    """What the operator can do about a missing or withheld value."""


@dataclass(frozen=True, kw_only=True)
class SeaLine(Result):
    """Roll is positive starboard down, pitch positive bow up."""

    type: ClassVar[str] = "sealine"
    kind: Literal["horizon", "shore"] | None = None
    curve: tuple[float, float, float] | None = None
    roll_deg: float | None = None
    pitch_deg: float | None = None
    roll_sd_deg: float | None = None
    pitch_sd_deg: float | None = None
    roll_rate_deg_s: float | None = None
    pitch_rate_deg_s: float | None = None
    trusted: bool = False
    """Whether the angles may go on the wire."""


@dataclass(frozen=True)
class ScaleReading:
    value: float
    min: float
    max: float
    unit: str | None


@dataclass(frozen=True, kw_only=True)
class GaugeReading(Result):
    type: ClassVar[str] = "gauge"
    name: str | None = None
    dial: int | None = None
    """In video: a number that stays with a dial which was found unaided."""
    box: Box | None = None
    value: float | None = None
    sd: float | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    spread: float | None = None
    """In video: the deviation of a vibrating needle about its value."""
    fraction: float | None = None
    other_scales: tuple[ScaleReading, ...] = ()
    pivot: Point | None = None
    tip: Point | None = None
    """Where the pointer crosses the scale."""
    drawing: Array | None = field(default=None, repr=False, compare=False)
    """The scale, for overlays and not for records: rows of x, y and the value marked, or NaN."""

    @property
    def label(self) -> str | None:
        return self.name or (f"dial {self.dial}" if self.dial else None)


@dataclass(frozen=True, kw_only=True)
class Alarm(Result):
    """Made when an alarm is raised, and when it clears."""

    type: ClassVar[str] = "alarm"
    name: str
    alarm: str
    active: bool
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    cause: str | None = None
    """Why there is no value."""


@dataclass(frozen=True, kw_only=True)
class Attitude(Result):
    """The vessel's one attitude, from every camera that has a trusted line."""

    type: ClassVar[str] = "attitude"
    cameras: tuple[str, ...] = ()
    roll_deg: float | None = None
    pitch_deg: float | None = None
    roll_sd_deg: float | None = None
    pitch_sd_deg: float | None = None
    roll_rate_deg_s: float | None = None
    pitch_rate_deg_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Drift(Result):
    """Another sensor's attitude less Helmsight's. `source` is the output that it is heard on."""

    type: ClassVar[str] = "drift"
    roll_deg: float | None = None
    pitch_deg: float | None = None
    lag_s: float | None = None
    """How much later the sensor shows a motion; None when there is too little motion to tell."""


@dataclass(frozen=True, kw_only=True)
class Health(Result):
    """The state of one part of the service. `status` is "ok" again when it recovers."""

    type: ClassVar[str] = "health"
    subject: str
    fault: bool = False
    """Whether something is broken. Fog, for one, is not."""


@dataclass(frozen=True, kw_only=True)
class Mapped(Result):
    map: Array | None = field(default=None, repr=False, compare=False)
    """uint8 (height, width), over the whole picture. It is not part of the record."""


@dataclass(frozen=True, kw_only=True)
class Edges(Mapped):
    type: ClassVar[str] = "edges"
    strong: float | None = None
    """The share of pixels at half strength or more."""

    @classmethod
    def of(cls, strength: Array) -> "Edges":
        return cls(map=strength, strong=float((strength > 127).mean()))


@dataclass(frozen=True)
class Obstacle:
    box: Box
    bearing_deg: float | None
    """Of its middle, clockwise from the bow."""
    width_deg: float | None
    breaks_sea_line: bool


@dataclass(frozen=True, kw_only=True)
class Scene(Mapped):
    """Its map holds `OBSTACLE`, `WATER` and `SKY`."""

    type: ClassVar[str] = "scene"
    water: float | None = None
    sky: float | None = None
    """Shares of the picture."""
    obstacles: tuple[Obstacle, ...] = ()
