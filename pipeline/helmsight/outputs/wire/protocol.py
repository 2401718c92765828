"""What a wire speaks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from helmsight.core.records.base import Measurement, Notice, Record
from helmsight.core.samples import Sample
from helmsight.outputs.wire.outbox import Message

TICK_S = 0.25


class Protocol(ABC):
    attitude_bytes: int
    value_bytes: int
    """About how long each of those messages is, for sharing out a slow line."""
    after_tear: bytes = b""
    """Ends a message that was cut off, so that it does not spoil the next."""
    fault: str | None = None
    """Why it has had to fall silent."""

    @abstractmethod
    def messages(self, record: Record) -> Sequence[Message]: ...

    def receive(self, data: bytes, now_s: float) -> list[Sample]:
        """What other sensors say. The wire fills in each sample's `source` and `time_s`."""
        return []

    def due(self, now_s: float) -> list[Message]:
        """What it has to say of its own accord. Called at least every `TICK_S`."""
        return []


Named = tuple[str, float, Measurement]
"""A name on the wire, the value, and all else about it."""


class NamingProtocol(Protocol):
    """Sends notices as text, and the measurements of the channels that it has names for."""

    largest: float
    """Of the numbers that it can carry."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    @abstractmethod
    def encode_values(self, values: Sequence[Named]) -> bytes: ...

    @abstractmethod
    def announce(self, notice: Notice) -> Callable[[], bytes]: ...

    def messages(self, record: Record) -> list[Message]:
        if notice := record.notice():
            return [Message(notice.key, self.announce(notice), record.max_age_s)]
        offered = {x.channel: x for x in record.measurements() if x.channel in self._names}
        if not offered:
            return []
        values = [
            (name, x.value, x)
            for channel, name in self._names.items()
            if (x := offered.get(channel))
            and x.trusted
            and x.value is not None
            and abs(x.value) < self.largest
        ]
        encode = partial(self.encode_values, values) if values else None
        return [Message.of(record, tuple(offered), encode)]
