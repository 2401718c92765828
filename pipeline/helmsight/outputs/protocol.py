"""What a port speaks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from helmsight.core.results import Alarm, Health, Result
from helmsight.outputs.outbox import Message
from helmsight.outputs.records import summary


@dataclass(frozen=True)
class Names:
    """What values are called on one port."""

    roll: str
    pitch: str
    gauges: dict[str, str] = field(default_factory=dict)
    """For each named gauge. Any other is not sent."""
    output: str = ""
    """The port's own name, which tells its sensor's drift from another's."""


DRIFT_NAMES = ("DRIFT_R", "DRIFT_P")


class Reference(NamedTuple):
    """Another sensor's attitude, heard on a link."""

    clock_s: float
    roll_deg: float | None
    pitch_deg: float | None


class Protocol(ABC):
    attitude_bytes: int
    gauge_bytes: int
    after_tear: bytes = b""
    """Ends a message that was cut off, so that it does not spoil the next."""
    fault: str | None = None
    """Why it has had to fall silent."""

    @abstractmethod
    def messages(self, result: Result) -> Sequence[Message]: ...

    def receive(self, data: bytes, now_s: float) -> list[Reference]:
        return []

    def due(self, now_s: float) -> list[Message]:
        """What it has to say of its own accord. Called at least every `TICK_S`."""
        return []


TICK_S = 0.25


def notice(result: Result, width: int) -> tuple[tuple[str, ...], str] | None:
    """The key and the text of an alarm or a change of health. A long name gives way to the news."""
    if isinstance(result, Alarm):
        key, subject = ("alarm", result.name, result.alarm), result.name
    elif isinstance(result, Health):
        key, subject = ("health", result.subject, ""), result.subject
    else:
        return None
    news = summary(result)
    return key, f"{subject[: max(width - len(news) - 2, 12)]}: {news}"[:width]
