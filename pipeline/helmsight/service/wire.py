"""The one writer and reader of a port."""

import os
import select
import threading
from collections import deque
from collections.abc import Sequence

from helmsight.core.clock import Moment, monotonic_s
from helmsight.core.errors import OutputError
from helmsight.core.results import Result
from helmsight.outputs.links import Link
from helmsight.outputs.outbox import Kind, Outbox, Rates
from helmsight.outputs.protocol import TICK_S, Protocol
from helmsight.perception.sealine.drift import Series

_RETRY_S = 0.5
_FLUSH_S = 0.4
_LATENCIES = 2000


class Wire:
    """Speaks a protocol from a thread of its own, and reopens a lost link."""

    def __init__(self, link: Link, protocol: Protocol, attitude_hz: float) -> None:
        self.link, self.protocol = link, protocol
        self.rates = Rates.of(link.baud, attitude_hz, protocol.attitude_bytes)
        self.outbox = Outbox(self.rates)
        self.sent = self.failed = 0
        self.fault: str | None = None
        self.heard = Series()
        """The attitude of whatever sensor speaks on the link."""
        self.latencies_s: deque[float] = deque(maxlen=_LATENCIES)
        """From a frame's arrival until its attitude was written."""
        self.thread = threading.Thread(target=self._serve, name="wire", daemon=True)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._torn = False

    def __enter__(self) -> "Wire":
        self._wake = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.thread.join(_FLUSH_S)
        if not self.thread.is_alive():
            os.close(self._wake)

    def stop(self) -> None:
        """Send what is waiting, and take no more."""
        with self._lock:
            if not self._closing.is_set():
                self._closing.set()
                os.eventfd_write(self._wake, 1)

    def __call__(self, results: Sequence[Result], moment: Moment) -> None:
        with self._lock:
            messages = [message for result in results for message in self.protocol.messages(result)]
            for message in messages:
                self.outbox.put(message, moment)
            if messages and not self._closing.is_set():
                os.eventfd_write(self._wake, 1)

    def withdraw(self, camera: str) -> None:
        with self._lock:
            self.outbox.withdraw(camera)

    def _serve(self) -> None:
        while True:
            try:
                self._converse(self.link.open())
                break
            except OutputError as error:
                self.failed, self.fault = self.failed + 1, str(error)
                if self._closing.wait(_RETRY_S):
                    break
        self.link.close()

    def _converse(self, descriptor: int) -> None:
        poller = select.poll()
        for watched in (descriptor, self._wake):
            poller.register(watched, select.POLLIN)
        opened_s = monotonic_s()
        while True:
            with self._lock:
                for message in self.protocol.due(monotonic_s()):
                    self.outbox.put(message, Moment.now())
                taken, due_s = self.outbox.take(monotonic_s()), self.outbox.due_s()
            if taken:
                self._write(*taken)
            elif due_s is None and self._closing.is_set():
                return
            # A port that opens only to fail again has not recovered.
            if monotonic_s() - opened_s > _RETRY_S:
                self.fault = self.protocol.fault
            wait_s = TICK_S if due_s is None else min(max(due_s - monotonic_s(), 0), TICK_S)
            for ready, _ in poller.poll(1000 * wait_s):
                if ready == self._wake:
                    os.eventfd_read(self._wake)
                else:
                    for reference in self.protocol.receive(self.link.read(), monotonic_s()):
                        self.heard.add(*reference)

    def _write(self, text: bytes, kind: Kind, moment: Moment) -> None:
        text, self._torn = self.protocol.after_tear * self._torn + text, True
        self.link.write(text)
        self._torn, self.sent = False, self.sent + 1
        if kind is Kind.ATTITUDE:
            self.latencies_s.append(monotonic_s() - moment.arrived_s)
