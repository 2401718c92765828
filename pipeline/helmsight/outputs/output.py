"""What every output offers, whatever carries it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from helmsight.core.clock import SYSTEM_CLOCK, Clock, Moment
from helmsight.core.records.base import Channel, Record
from helmsight.core.samples import Sample
from helmsight.core.settings import Settings

SampleSink = Callable[[Sample], None]


@dataclass(frozen=True)
class Counters:
    sent: int = 0
    dropped: int = 0
    failed: int = 0
    latencies_s: Sequence[float] = ()
    """Recent ones, from a frame's arrival until its urgent record had gone."""


class Output(ABC):
    """It is made when the config is checked, so it opens nothing until `start`.

    Only `publish` must be written. One that can block needs a thread and a bounded queue.
    """

    address: str = ""
    """For people. It holds no password."""
    device: Path | None = None
    """A device that it must have to itself."""
    fault: str | None = None
    """Why it cannot deliver at present."""
    shortfall: str | None = None
    """What it will send, if that is less than the config asks for."""

    @abstractmethod
    def publish(self, records: Sequence[Record], moment: Moment) -> None:
        """Any thread may call this, and it must not wait."""

    def start(self, on_sample: SampleSink) -> None:
        """`on_sample` takes whatever other sensors are heard to say."""

    def withdraw(self, camera: str) -> None:
        """The camera is lost, so what waits of its records is not to be sent."""

    def stop(self) -> None:
        """Begin to send what is waiting, and take no more."""

    def join(self, timeout_s: float) -> None:
        """Wait for that, and let go of what it holds."""

    def is_alive(self) -> bool:
        return True

    def counters(self) -> Counters:
        return Counters()

    def probe(self) -> None:
        """Open it and close it, sending nothing. Raises OutputError."""


@dataclass(frozen=True)
class OutputContext:
    name: str = ""
    channels: Sequence[Channel] = ()
    """What the config's tasks offer to the wire."""
    clock: Clock = field(default=SYSTEM_CLOCK)


class OutputSettings(Settings, ABC):
    """An `[outputs.NAME]` table. Each protocol derives its own."""

    protocol: str = "nmea"

    @abstractmethod
    def output(self, context: OutputContext) -> Output:
        """Raises ConfigError if it cannot carry the context's channels."""

    def drift_limit(self) -> float | None:
        """In degrees, if an attitude that is heard on this output is to be cross-checked."""
        return None
