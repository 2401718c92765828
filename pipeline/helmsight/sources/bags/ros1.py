"""ROS 1 bags, version 2.0. rosbags needs their index, so the records are walked here."""

import os
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from typing import IO

from rosbags.rosbag1.reader import Header, ReaderError, RecordType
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

MAGIC = b"#ROSBAG V2.0\n"

_UNREADABLE = (DamageError, ReaderError, UnicodeError)


def _records(file: IO[bytes]) -> Iterator[tuple[Header, int]]:
    """Each record's header and the length of its data, which the caller must pass."""
    while start := file.read(4):
        if len(start) < 4 or not 0 < int.from_bytes(start, "little") < 1 << 16:
            raise DamageError
        header = Header.read(BytesIO(start + exactly(file, int.from_bytes(start, "little"))))
        yield header, int.from_bytes(exactly(file, 4), "little")


class Ros1Bag(Storage):
    def _read_index(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            try:
                for header, _ in _records(file):
                    start, chunks = header.get_uint64("index_pos"), header.get_uint32("chunk_count")
                    if 0 < start <= self.path.stat().st_size and self._count(file, start) == chunks:
                        return True
                    break
            except (*_UNREADABLE, KeyError, struct.error):
                pass
        self._cut_at(self.path.stat().st_size)
        return False

    def _count(self, file: IO[bytes], start: int) -> int:
        """Read the index, and return how many chunks it lists."""
        file.seek(start)
        chunks = 0
        for header, length in _records(file):
            data = exactly(file, length)
            if header.get_uint8("op") == RecordType.CONNECTION:
                self._connect(header, data)
            else:
                chunks += 1
                for connection, count in struct.iter_unpack("<II", data):
                    self.topics[connection].count += count
        return chunks

    def _connect(self, header: Header, data: bytes) -> None:
        fields = Header.read(BytesIO(len(data).to_bytes(4, "little") + data))
        kind, definition = fields.get_string("type"), fields.get_string("message_definition")
        topic = Topic(header.get_string("topic"), normalize_msgtype(kind), "ros1", definition)
        self.topics.setdefault(header.get_uint32("conn"), topic)

    def _scan(self, wanted: Collection[str] | None) -> Iterator[Raw]:
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            try:
                yield from self._walk(file, wanted)
            except _UNREADABLE:
                self._cut_at(file.tell())

    def _walk(self, file: IO[bytes], wanted: Collection[str] | None) -> Iterator[Raw]:
        for header, length in _records(file):
            kind = header.get_uint8("op")
            topic = (
                self.topics.get(header.get_uint32("conn")) if kind == RecordType.MSGDATA else None
            )
            if topic and (wanted is None or topic.name in wanted):
                yield Raw(topic, header.get_time("time"), exactly(file, length))
            elif kind == RecordType.CONNECTION:
                self._connect(header, exactly(file, length))
            elif kind != RecordType.CHUNK:
                file.seek(length, os.SEEK_CUR)
            # A plain chunk's records simply follow. The one being written has a length of 0.
            elif (compression := header.get_string("compression")) != "none":
                data = unpacked(compression, file.read(min(length or 1 << 26, MAX_RECORD_BYTES)))
                if len(data) != header.get_uint32("size"):
                    self._cut_at(file.tell())
                with suppress(*_UNREADABLE):
                    yield from self._walk(BytesIO(data), wanted)
