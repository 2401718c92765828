"""Printing the live service's records."""

import queue
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from helmsight.core.clock import Moment
from helmsight.core.records.base import Record
from helmsight.outputs.output import Counters, Output, SampleSink
from helmsight.outputs.text import json_line

_BACKLOG = 256


class Printer(Output):
    """Writes JSON lines to standard output. A stalled reader loses the newest ones."""

    address = "standard output"

    def __init__(self) -> None:
        self._lines: queue.Queue[str | None] = queue.Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._serve, name="printer", daemon=True)
        self._sent = self._dropped = 0

    def start(self, on_sample: SampleSink) -> None:
        self._thread.start()

    def stop(self) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(None)

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def counters(self) -> Counters:
        return Counters(self._sent, self._dropped)

    def publish(self, records: Sequence[Record], moment: Moment) -> None:
        for record in records:
            try:
                if not record.is_redundant:
                    self._lines.put_nowait(json_line(record))
            except queue.Full:
                self._dropped += 1

    def _serve(self) -> None:
        # Unbuffered, so that a blocked write holds no lock that Python needs in order to exit.
        with suppress(OSError), open(sys.stdout.fileno(), "wb", 0, closefd=False) as output:
            while line := self._lines.get():
                output.write(f"{line}\n".encode())
                self._sent += 1
