"""What Helmsight measures. The fields are those of the JSON records (see docs/outputs.md)."""

from dataclasses import dataclass
from typing import ClassVar, Literal

OK = "ok"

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


@dataclass(frozen=True, kw_only=True)
class GaugeReading(Result):
    type: ClassVar[str] = "gauge"
    name: str | None = None
    box: Box | None = None
    value: float | None = None
    sd: float | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    pivot: Point | None = None
    tip: Point | None = None
    """Where the pointer crosses the scale."""
