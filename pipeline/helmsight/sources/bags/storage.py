"""What the three containers have in common."""

import bz2
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

import lz4.frame
import zstandard

MAX_RECORD_BYTES = 1 << 30
UNWRITTEN = bytes(8)
_BLANK_BYTES = 32  # More zeros than end any whole record of an index.
_PIECE_BYTES = 1 << 16


class DamageError(Exception):
    """The file cannot be read on from here."""


@dataclass
class Topic:
    name: str
    type: str
    """As ROS 2 spells it: sensor_msgs/msg/Image."""
    encoding: str
    """cdr, ros1, or one that is not ROS's."""
    definition: str = ""
    count: int = 0
    notes: dict[str, str] = field(default_factory=dict)


class Raw(NamedTuple):
    topic: Topic
    log_ns: int
    data: bytes


class Storage(ABC):
    """One file. It is only ever read, from front to back, holding one chunk at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[int, Topic] = {}
        self.notes: dict[str, dict[str, str]] = {}
        self.damage: str | None = None
        """Set once it is known that the file is not whole."""
        if not self._read_index():
            self.topics = {}
            for raw in self._scan(None):
                raw.topic.count += 1

    @abstractmethod
    def _read_index(self) -> bool:
        """Fill in `topics` with their counts, if the file has a sound index."""

    @abstractmethod
    def _scan(self, wanted: Collection[str] | None) -> Iterator[Raw]:
        """The messages of these topics, or of all with no data. Adds topics as it meets them."""

    def messages(self, wanted: Collection[str]) -> Iterator[Raw]:
        """A power loss can leave zeros where the last one's end should be. It is then left out."""
        last = None
        for raw in self._scan(wanted):
            if last:
                yield last
            last = raw
        if last and not (self.damage and last.data.endswith(UNWRITTEN) and self._ends_blank()):
            yield last

    def _ends_blank(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - _BLANK_BYTES, 0))
            return not any(file.read())

    def _cut_at(self, position: int) -> None:
        size = self.path.stat().st_size
        self.damage = f"is cut off or damaged at byte {min(position, size):,} of {size:,}"


def exactly(file: IO[bytes], count: int) -> bytes:
    data = file.read(count) if count <= MAX_RECORD_BYTES else b""
    if len(data) < count:
        raise DamageError
    return data


def unpacked(compression: str, data: bytes) -> bytes:
    """As much of a chunk as can be had, which for a cut one is its whole blocks."""
    openers: dict[str, Any] = {
        "bz2": bz2.BZ2File,
        "lz4": lz4.frame.LZ4FrameFile,
        "zstd": zstandard.ZstdDecompressor().stream_reader,
    }
    if compression in ("", "none"):
        return data
    if compression not in openers:
        raise DamageError
    whole = bytearray()
    with suppress(EOFError, OSError, RuntimeError, zstandard.ZstdError):
        stream = openers[compression](BytesIO(data))
        while len(whole) < MAX_RECORD_BYTES and (piece := stream.read1(_PIECE_BYTES)):
            whole += piece
    return bytes(whole)
