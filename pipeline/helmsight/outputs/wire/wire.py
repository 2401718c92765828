"""The one writer and reader of a port."""

import os
import select
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from helmsight.core.clock import Moment
from helmsight.core.errors import OutputError
from helmsight.core.records.attitude import AXES
from helmsight.core.records.base import Channel, Record
from helmsight.outputs.output import Counters, Output, OutputContext, SampleSink
from helmsight.outputs.wire.links import Link
from helmsight.outputs.wire.outbox import Message, Outbox, Rates
from helmsight.outputs.wire.protocol import TICK_S, Protocol

_RETRY_S = 0.5
_LATENCIES = 2000


class Wire(Output):
    """Speaks a protocol from a thread of its own, and reopens a lost link."""

    def __init__(
        self, link: Link, protocol: Protocol, attitude_hz: float, context: OutputContext
    ) -> None:
        self._link, self._protocol = link, protocol
        self._name, self._clock = context.name, context.clock
        rates = Rates.of(link.baud, attitude_hz, protocol.attitude_bytes)
        self.address, self.device = link.path, Path(link.path) if link.baud else None
        self.shortfall = self._shortfall(rates, context.channels)
        self._outbox = Outbox(rates)
        self._sent = self._failed = 0
        self._latencies_s: deque[float] = deque(maxlen=_LATENCIES)
        self._thread = threading.Thread(target=self._serve, name="wire", daemon=True)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._wake: int | None = None
        self._torn = False

    def _shortfall(self, rates: Rates, channels: Sequence[Channel]) -> str | None:
        asked_hz = [channel.rate_hz for channel in channels if channel.id not in AXES]
        attitude_hz, share = rates.achieved(sum(asked_hz) * self._protocol.value_bytes)
        sends_attitude = len(asked_hz) < len(channels)
        if share >= 1 and (attitude_hz >= rates.attitude_hz or not sends_attitude):
            return None
        parts = []
        if sends_attitude:
            parts.append(
                f"attitude at about {attitude_hz:.0f} Hz of the {rates.attitude_hz:g} asked for"
            )
        if asked_hz:
            mean_hz = sum(asked_hz) / len(asked_hz)
            parts.append(
                f"each gauge at about {mean_hz * share:.2g} Hz of the {mean_hz:.2g} asked for"
            )
        return (
            f"The rates do not fit {self._link.baud} baud. It will send {', and '.join(parts)}. "
            "Raise the baud rate, or lower attitude_hz or rate_hz."
        )

    def probe(self) -> None:
        with closing(self._link):
            self._link.open()

    def start(self, on_sample: SampleSink) -> None:
        self._on_sample = on_sample
        self._wake = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._ring()
            self._closing.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)
        if not self._thread.is_alive() and self._wake is not None:
            os.close(self._wake)
            self._wake = None

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def counters(self) -> Counters:
        dropped = self._outbox.superseded + self._outbox.expired
        return Counters(self._sent, dropped, self._failed, self._latencies_s.copy())

    def publish(self, records: Sequence[Record], moment: Moment) -> None:
        with self._lock:
            messages = [
                message for record in records for message in self._protocol.messages(record)
            ]
            for message in messages:
                self._outbox.put(message, moment)
            if messages:
                self._ring()

    def withdraw(self, camera: str) -> None:
        with self._lock:
            self._outbox.withdraw(camera)

    def _ring(self) -> None:
        if self._wake is not None and not self._closing.is_set():
            os.eventfd_write(self._wake, 1)

    def _serve(self) -> None:
        while True:
            try:
                self._converse(self._link.open())
                break
            except OutputError as error:
                self._failed, self.fault = self._failed + 1, str(error)
                if self._closing.wait(_RETRY_S):
                    break
        self._link.close()

    def _converse(self, descriptor: int) -> None:
        assert self._wake is not None
        poller, now_s = select.poll(), self._clock.now_s
        for watched in (descriptor, self._wake):
            poller.register(watched, select.POLLIN)
        opened_s = now_s()
        while True:
            with self._lock:
                for message in self._protocol.due(now_s()):
                    self._outbox.put(message, self._clock.moment())
                taken, due_s = self._outbox.take(now_s()), self._outbox.due_s()
                is_done = due_s is None and self._closing.is_set()
            if taken:
                self._write(*taken)
            if is_done:
                return
            # A port that opens only to fail again has not recovered.
            if now_s() - opened_s > _RETRY_S:
                self.fault = self._protocol.fault
            wait_s = TICK_S if due_s is None else min(max(due_s - now_s(), 0), TICK_S)
            for ready, _ in poller.poll(1000 * wait_s):
                if ready == self._wake:
                    os.eventfd_read(self._wake)
                else:
                    self._listen()

    def _listen(self) -> None:
        data, now_s = self._link.read(), self._clock.now_s()
        epoch_s = self._clock.unix_s() - now_s
        for sample in self._protocol.receive(data, now_s):
            self._on_sample(replace(sample, source=self._name, time_s=epoch_s + sample.clock_s))

    def _write(self, text: bytes, message: Message, moment: Moment) -> None:
        if self._torn:
            text = self._protocol.after_tear + text
        self._torn = True
        self._link.write(text)
        self._torn, self._sent = False, self._sent + 1
        if message.urgent:
            self._latencies_s.append(self._clock.now_s() - moment.arrived_s)
