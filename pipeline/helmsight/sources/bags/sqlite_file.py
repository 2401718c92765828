"""ROS 2's SQLite files."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

import zstandard

from helmsight.sources.bags.storage import Raw, Storage, Topic, unpacked

MAGIC = b"SQLite format 3\0"


class SqliteFile(Storage):
    def _connect(self) -> sqlite3.Connection:
        """Neither way of opening writes to the file, or makes one beside it."""
        journal = self.path.with_name(f"{self.path.name}-wal")
        options = "mode=ro&vfs=unix-none" if journal.exists() else "immutable=1"
        address = f"file:{quote(bytes(self.path.absolute()))}?{options}"
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
        database.text_factory = lambda text: text.decode(errors="replace")
        # The first reads a write-ahead log with no shared index. The second opens a file that is
        # shorter than its header says.
        database.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA writable_schema=ON")
        return database

    def _read_index(self) -> bool:
        try:
            with closing(self._connect()) as database:
                self._read_topics(database)
                (pages,), (size,) = (
                    database.execute(f"PRAGMA {name}").fetchone()
                    for name in ("page_count", "page_size")
                )
                query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
                for number, count in database.execute(query):
                    self.topics[number].count = count
        except (sqlite3.Error, KeyError):
            return False
        if self.path.stat().st_size % size:
            self._cut_at(self.path.stat().st_size)
        return bool(pages) and not self.damage

    def _ends_blank(self) -> bool:
        """SQLite itself fills a page that was cut with zeros."""
        return True

    def _read_topics(self, database: sqlite3.Connection) -> None:
        definitions = {}
        with suppress(sqlite3.Error):  # Files from before Iron have none.
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        query = "SELECT id, name, type, serialization_format FROM topics"
        for number, name, kind, encoding in database.execute(query):
            self.topics.setdefault(number, Topic(name, kind, encoding, definitions.get(kind, "")))

    def _scan(self, wanted: Collection[str] | None) -> Iterator[Raw]:
        try:
            with closing(self._connect()) as database:
                self._read_topics(database)
                numbers = [n for n, t in self.topics.items() if wanted is None or t.name in wanted]
                query = (
                    "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? "
                    f"AND topic_id IN ({','.join('?' * len(numbers))}) ORDER BY id LIMIT 1"
                )
                # One row at a time, since a cursor reads a row ahead and would lose the last.
                row: tuple[Any, ...] = (-1,)
                while row := database.execute(query, (row[0], *numbers)).fetchone():
                    _, number, log_ns, data = row
                    packed = data[:4] == zstandard.FRAME_HEADER
                    yield Raw(
                        self.topics[number], log_ns, unpacked("zstd", data) if packed else data
                    )
        except (sqlite3.Error, TypeError):
            self._cut_at(self.path.stat().st_size)
