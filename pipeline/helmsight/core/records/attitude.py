"""Records of roll and pitch. Roll is positive starboard down, and pitch positive bow up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from helmsight.core.canvas import Canvas, Tone
from helmsight.core.records.base import Measurement, Record
from helmsight.core.status import Status

AXES = ("roll", "pitch")
"""Also the ids of the channels that carry the vessel's attitude."""

MAX_AGE_S = 0.5


def drift_channel(axis: str, sensor: str | None) -> str:
    return f"{axis} drift of {sensor}"


def _angle(record: Record, axis: str, key: str, **more: Any) -> Measurement:
    angle, sd, rate = (getattr(record, f"{axis}_{x}") for x in ("deg", "sd_deg", "rate_deg_s"))
    return record.measured(key, angle, "deg", sd=sd, rate=rate, decimals=2, **more)


@dataclass(frozen=True, kw_only=True)
class SeaLine(Record):
    """One camera's line, and the attitude that follows from it."""

    type: ClassVar[str] = "sealine"
    max_age_s: ClassVar[float] = MAX_AGE_S
    urgent: ClassVar[bool] = True

    kind: Literal["horizon", "shore"] | None = None
    curve: tuple[float, float, float] | None = None
    trusted: bool = False
    """Whether the angles may go on the wire."""
    roll_deg: float | None = None
    pitch_deg: float | None = None
    roll_sd_deg: float | None = None
    pitch_sd_deg: float | None = None
    roll_rate_deg_s: float | None = None
    pitch_rate_deg_s: float | None = None

    def measurements(self) -> Sequence[Measurement]:
        angles = [_angle(self, axis, f"sealine_{axis}", trusted=self.trusted) for axis in AXES]
        if self.status == Status.OK and self.roll_deg is None:
            return [angle._replace(status=Status.NO_ANGLES) for angle in angles]
        return angles

    def summary(self) -> str:
        if self.status != Status.OK:
            return self.status.words
        angles = [
            f"{axis} {angle.value:+.2f} +/- {angle.sd or 0:.2f} deg"
            for axis, angle in zip(AXES, self.measurements(), strict=True)
            if angle.value is not None
        ]
        return ", ".join([str(self.kind), *angles])

    def draw(self, canvas: Canvas) -> None:
        tone = Tone.CAUTION if self.kind == "shore" else self.tone
        if self.curve:
            x = np.linspace(0, canvas.width - 1, 65)
            canvas.stroke(np.column_stack([x, np.polyval(self.curve[::-1], x)]), tone)
        canvas.text(self.summary(), (0, 0), tone)


@dataclass(frozen=True, kw_only=True)
class Attitude(Record):
    """The vessel's one attitude, from every camera that has a trusted line."""

    type: ClassVar[str] = "attitude"
    max_age_s: ClassVar[float] = MAX_AGE_S
    urgent: ClassVar[bool] = True

    cameras: tuple[str, ...] = ()
    roll_deg: float | None = None
    pitch_deg: float | None = None
    roll_sd_deg: float | None = None
    pitch_sd_deg: float | None = None
    roll_rate_deg_s: float | None = None
    pitch_rate_deg_s: float | None = None

    @property
    def is_redundant(self) -> bool:
        """One camera's attitude says nothing that its sea-line record does not."""
        return len(self.cameras) < 2

    def measurements(self) -> Sequence[Measurement]:
        return [_angle(self, axis, axis, channel=axis) for axis in AXES]

    def tags(self) -> dict[str, str]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Drift(Record):
    """Another sensor's attitude less Helmsight's. `source` is the output that it is heard on."""

    type: ClassVar[str] = "drift"

    roll_deg: float | None = None
    pitch_deg: float | None = None
    lag_s: float | None = None
    """How much later the sensor shows a motion; None when there is too little motion to tell."""

    def measurements(self) -> Sequence[Measurement]:
        return [
            self.measured(
                f"{axis}_drift", angle, "deg", decimals=2, channel=drift_channel(axis, self.source)
            )
            for axis, angle in zip(AXES, (self.roll_deg, self.pitch_deg), strict=True)
        ]

    def tags(self) -> dict[str, str]:
        return {"output": self.source or ""}
