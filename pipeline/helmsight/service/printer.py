"""Printing the live service's records."""

import logging
import queue
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse

from helmsight.core.clock import Moment
from helmsight.core.results import Result
from helmsight.outputs.records import is_redundant, json_line

log = logging.getLogger(__name__)

_BACKLOG = 256


class Printer:
    """Writes JSON lines to standard output. A stalled reader loses the newest ones."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str | None] = queue.Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._serve, name="printer", daemon=True)
        self.dropped = 0

    def __enter__(self) -> "Printer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(None)
        self._thread.join(timeout=0.2)
        if self.dropped:
            log.warning("%d JSON lines were dropped, because their reader was slow.", self.dropped)

    def __call__(self, results: Sequence[Result], _: Moment) -> None:
        for result in filterfalse(is_redundant, results):
            try:
                self._lines.put_nowait(json_line(result))
            except queue.Full:
                self.dropped += 1

    def _serve(self) -> None:
        # Unbuffered, so that a blocked write holds no lock that Python needs in order to exit.
        with suppress(OSError), open(sys.stdout.fileno(), "wb", 0, closefd=False) as output:
            while line := self._lines.get():
                output.write(f"{line}\n".encode())
