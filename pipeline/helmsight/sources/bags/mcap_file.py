"""MCAP files. The mcap package parses the records; they are framed here, to save a cut chunk."""

import os
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from rosbags.typesys.msg import normalize_msgtype

from helmsight.sources.bags.storage import (
    MAX_RECORD_BYTES,
    DamageError,
    Raw,
    Storage,
    Topic,
    exactly,
    unpacked,
)

MAGIC = b"\x89MCAP0\r\n"

_UNREADABLE = (DamageError, McapError, UnicodeError, struct.error)
_MESSAGE = struct.Struct("<HIQQ")  # Channel, sequence, log time, publish time.


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        self._schemas: dict[int, records.Schema] = {}
        super().__init__(path)

    def _read_index(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - len(MAGIC), 1))
            if file.read() != MAGIC:
                return False
            file.seek(0)
            try:
                reader = SeekingReader(file, record_size_limit=MAX_RECORD_BYTES)
                summary = reader.get_summary()
                if not (summary and summary.statistics and summary.channels):
                    return False
                self._schemas = summary.schemas
                self.notes = {note.name: note.metadata for note in reader.iter_metadata()}
                for channel in summary.channels.values():
                    self._connect(channel)
                for number, count in summary.statistics.channel_message_counts.items():
                    self.topics[number].count = count
            except (*_UNREADABLE, KeyError, OSError, ValueError):
                return False
        return all(topic.type for topic in self.topics.values()) and bool(
            summary.statistics.channel_message_counts
        )

    def _connect(self, channel: records.Channel) -> None:
        schema = self._schemas.get(channel.schema_id)
        kind = normalize_msgtype(schema.name) if schema and "/" in schema.name else ""
        topic = Topic(
            channel.topic, kind or (schema.name if schema else ""), channel.message_encoding
        )
        topic.definition = schema.data.decode(errors="replace") if schema else ""
        topic.notes = channel.metadata
        self.topics.setdefault(channel.id, topic)

    def _scan(self, wanted: Collection[str] | None) -> Iterator[Raw]:
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            try:
                yield from self._walk(file, wanted, Opcode.DATA_END)
            except _UNREADABLE:
                self._cut_at(file.tell())

    def _walk(self, file: IO[bytes], wanted: Collection[str] | None, end: int) -> Iterator[Raw]:
        """Up to the record `end`. A chunk has none, so it ends as if it were damaged."""
        while True:
            kind, length = struct.unpack("<BQ", exactly(file, 9))
            if kind in (end, Opcode.FOOTER):
                return
            if not kind or length > MAX_RECORD_BYTES:
                raise DamageError
            if kind == Opcode.MESSAGE and length >= _MESSAGE.size:
                channel, _, log_ns, _ = _MESSAGE.unpack(exactly(file, _MESSAGE.size))
                topic, length = self.topics.get(channel), length - _MESSAGE.size
                if topic and (wanted is None or topic.name in wanted):
                    yield Raw(topic, log_ns, exactly(file, length))
                    continue
            elif kind == Opcode.CHUNK and end:
                chunk = self._chunk(file, length)
                with suppress(*_UNREADABLE):
                    yield from self._walk(BytesIO(chunk), wanted, 0)
                continue
            elif kind in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA):
                self._note(kind, ReadDataStream(BytesIO(exactly(file, length))))
                continue
            file.seek(length, os.SEEK_CUR)

    def _note(self, kind: int, stream: ReadDataStream) -> None:
        if kind == Opcode.SCHEMA:
            schema = records.Schema.read(stream)
            self._schemas[schema.id] = schema
        elif kind == Opcode.CHANNEL:
            self._connect(records.Channel.read(stream))
        else:
            note = records.Metadata.read(stream)
            self.notes[note.name] = note.metadata

    def _chunk(self, file: IO[bytes], length: int) -> bytes:
        """Its records. A whole chunk that fails its checksum has none."""
        start = file.tell()
        _, _, size, checksum, name_length = struct.unpack("<QQQII", exactly(file, 32))
        compression = exactly(file, name_length).decode()
        (stored,) = struct.unpack("<Q", exactly(file, 8))
        data = unpacked(compression, file.read(min(stored, length)))
        file.seek(start + length)
        if len(data) != size:
            self._cut_at(start + length)
        elif checksum and zlib.crc32(data) != checksum:
            self._cut_at(start)
            return b""
        return data
