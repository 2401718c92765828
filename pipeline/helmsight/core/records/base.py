"""What every record says about itself, so that no consumer need know its class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.canvas import Canvas, Tone
from helmsight.core.status import BaseStatus, Status


class Measurement(NamedTuple):
    """One number of a record, or the lack of it."""

    key: str
    """The quantity, in the letters of an identifier. It names the metric."""
    value: float | None
    unit: str | None
    status: BaseStatus
    sd: float | None = None
    rate: float | None = None
    """Of change, for each second."""
    ends: tuple[float, float] | None = None
    """The least and the greatest that its instrument can show."""
    decimals: int | None = None
    """Worth sending. Otherwise five significant digits are."""
    channel: str | None = None
    """The id of the `Channel` that carries it on a port. With none it stays off the wire."""
    trusted: bool = True
    """False for a value that is shown to people, and is given to no program as a fact."""


class Channel(NamedTuple):
    """A value that the config lets onto the wire."""

    id: str
    name: str
    """What the config calls it. A port calls it that too, unless it is told otherwise."""
    unit: str | None = None
    any_unit: bool = False
    """Whether its unit is read off the instrument, and so may turn out to be any."""
    rate_hz: float = 0.0


class Level(Enum):
    ALARM = auto()
    FAULT = auto()
    WARNING = auto()
    CLEARED = auto()


class Notice(NamedTuple):
    """News for the operator. It stands until a later one has the same `key`."""

    key: tuple[str, ...]
    subject: str
    text: str
    level: Level

    def line(self, width: int) -> str:
        """A long subject gives way to the news."""
        return f"{self.subject[: max(width - len(self.text) - 2, 12)]}: {self.text}"[:width]


@dataclass(frozen=True, kw_only=True)
class Record:
    """A subclass's fields are those of its JSON object and its CSV row, but for `repr=False`."""

    type: ClassVar[str]
    max_age_s: ClassVar[float] = 2.0
    """This long after its capture, it is no longer sent or shown."""
    urgent: ClassVar[bool] = False
    """Whether it goes first on a slow line, at the port's `attitude_hz`."""

    source: str | None = None
    time_s: float | None = None
    status: BaseStatus = Status.OK
    message: str | None = None
    """What the operator can do about a missing or withheld value."""

    @property
    def label(self) -> str | None:
        """What tells it, from frame to frame, from its source's other records of this type."""
        return None

    @property
    def title(self) -> str | None:
        """What tells it from those others in one line of text."""
        return self.label

    @property
    def is_redundant(self) -> bool:
        """Whether it only repeats another record, and so is not written out."""
        return False

    def measurements(self) -> Sequence[Measurement]:
        """The same keys in the same order, whatever the status."""
        return ()

    def notice(self) -> Notice | None:
        return None

    def tags(self) -> dict[str, str]:
        """What its measurements are of: the labels of their metrics."""
        own = {self.type: self.label} if self.label else {}
        return {"camera": self.source or "", **own}

    def summary(self) -> str:
        """What was measured, in a few words."""
        values = [
            f"{x.key.replace('_', ' ')} {amount(x.value, x.unit)}"
            for x in self.measurements()
            if x.value is not None
        ]
        return ", ".join(values) or self.status.words

    def draw(self, canvas: Canvas) -> None:
        """Show it on the picture that it came from."""

    @property
    def tone(self) -> Tone:
        return Tone.GOOD if self.status == Status.OK else Tone.BAD

    def measured(
        self, key: str, value: float | None, unit: str | None = None, **more: Any
    ) -> Measurement:
        """For `measurements`. It has a value only if the record is `ok`."""
        if value is None or self.status != Status.OK or not math.isfinite(value):
            return Measurement(key, None, unit, self.status, **more)
        return Measurement(key, float(value), unit, self.status, **more)


@dataclass(frozen=True, kw_only=True)
class MapRecord(Record):
    map: Array | None = field(default=None, repr=False, compare=False)
    """uint8 (height, width), over the whole picture."""

    def map_picture(self) -> Image | None:
        return None if self.map is None else np.dstack([self.map] * 3)


def amount(value: float, unit: str | None = None, digits: int = 4) -> str:
    number = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return f"{number} {unit}" if unit else number
