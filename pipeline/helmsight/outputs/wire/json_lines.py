"""The records themselves, on a port."""

from helmsight.core.records.base import Record
from helmsight.outputs.output import OutputContext
from helmsight.outputs.text import json_line
from helmsight.outputs.wire.outbox import Message
from helmsight.outputs.wire.protocol import Protocol
from helmsight.outputs.wire.settings import WireSettings


class JsonSettings(WireSettings):
    def speaker(self, context: OutputContext) -> Protocol:
        return JsonLines()


class JsonLines(Protocol):
    attitude_bytes, value_bytes = 340, 360
    after_tear = b"\n"

    def messages(self, record: Record) -> list[Message]:
        def encode() -> bytes:
            return f"{json_line(record)}\n".encode()

        if record.is_redundant:
            return []
        if notice := record.notice():
            return [Message(notice.key, encode, record.max_age_s)]
        return [Message.of(record, (record.type, record.source, record.label), encode)]
