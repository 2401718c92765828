"""The records themselves, on a port."""

from helmsight.core.results import Attitude, GaugeReading, Result, SeaLine
from helmsight.outputs.outbox import Kind, Message
from helmsight.outputs.protocol import Protocol, notice
from helmsight.outputs.records import is_redundant, json_line


class JsonLines(Protocol):
    attitude_bytes, gauge_bytes = 340, 360
    after_tear = b"\n"

    def messages(self, result: Result) -> list[Message]:
        def encode() -> bytes:
            return f"{json_line(result)}\n".encode()

        if is_redundant(result):
            return []
        if told := notice(result, 0):
            return [Message(Kind.NOTICE, told[0], encode)]
        kind = Kind.ATTITUDE if isinstance(result, SeaLine | Attitude) else Kind.VALUE
        label = result.label if isinstance(result, GaugeReading) else None
        return [Message(kind, (result.type, result.source, label), encode, result.source)]
