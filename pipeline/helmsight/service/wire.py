"""The one writer of a port."""

import logging
import threading
from collections.abc import Sequence

from helmsight.core.clock import monotonic_s
from helmsight.core.errors import OutputError
from helmsight.core.frames import Frame
from helmsight.core.results import Result
from helmsight.outputs.outbox import Outbox
from helmsight.outputs.serial_port import SerialPort
from helmsight.service.config import OutputConfig
from helmsight.service.notices import Repeats

log = logging.getLogger(__name__)

_RETRY_S = 0.5
_FLUSH_S = 0.5


class Wire:
    """A sink that speaks NMEA from a thread of its own, and reopens a lost port."""

    def __init__(self, settings: OutputConfig) -> None:
        self.port = SerialPort(settings.port, settings.baud)
        self.outbox = Outbox(settings.baud, settings.attitude_hz)
        self.sent = self.failed = 0
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._expired = 0
        self._repeats = Repeats()
        self._fault: str | None = None
        self._thread = threading.Thread(target=self._serve, name="wire", daemon=True)

    def __enter__(self) -> "Wire":
        try:
            self.port.open()
        except OutputError as error:
            self._report(error)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(_FLUSH_S)

    def __call__(self, frame: Frame, results: Sequence[Result]) -> None:
        self.send(results, frame.clock_s)

    def send(self, results: Sequence[Result], captured_s: float) -> None:
        with self._changed:
            for result in results:
                self.outbox.put(result, captured_s)
            self._changed.notify()
            expiring, self._expired = self.outbox.expired > self._expired, self.outbox.expired
        if expiring and not self._fault and self._repeats.is_news("expiring", monotonic_s()):
            log.warning(
                "Values were too old to send on %s. Check latency_ms, and this machine's load.",
                self.port.path,
            )

    def _next(self) -> bytes | None:
        """Wait for a sentence that is due; None once closing and empty."""
        with self._changed:
            while (text := self.outbox.take(monotonic_s())) is None:
                due_s = self.outbox.due_s()
                if due_s is None and self._closing.is_set():
                    break
                self._changed.wait(None if due_s is None else max(due_s - monotonic_s(), 0))
            return text

    def _serve(self) -> None:
        while text := self._next():
            try:
                self.port.write(text)
            except OutputError as error:
                self.failed += 1
                self._report(error)
                if self._closing.wait(_RETRY_S):
                    break
            else:
                self.sent += 1
                if self._fault:
                    log.info("The port %s works again.", self.port.path)
                    self._fault = None
        self.port.close()

    def _report(self, error: OutputError) -> None:
        if self._fault != str(error):
            self._fault = str(error)
            log.error("%s", error)
