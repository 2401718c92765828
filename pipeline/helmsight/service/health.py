"""What is wrong at present, in plain words."""

import logging
import threading
from collections.abc import Callable, Sequence

from helmsight.core.clock import Clock, Moment
from helmsight.core.records.base import Level, Notice, Record
from helmsight.core.records.notices import Health
from helmsight.core.status import BaseStatus, Status
from helmsight.outputs.message_log import Repeats
from helmsight.sources.addresses import without_passwords

log = logging.getLogger(__name__)

Publish = Callable[[Sequence[Record], Moment], None]

_RELOG_S = 60.0


class HealthBoard:
    """Any thread may report. Changes are logged and published; `remind` publishes all again."""

    def __init__(self, publish: Publish, clock: Clock) -> None:
        self._publish, self._clock = publish, clock
        self._lock = threading.RLock()
        self._states: dict[str, Health] = {}
        self._alarms: dict[tuple[str, ...], Record] = {}
        self._repeats = Repeats(_RELOG_S)
        self._logged: set[str] = set()

    def report(
        self, subject: str, status: BaseStatus, message: str | None, *, fault: bool = True
    ) -> None:
        message = message and without_passwords(message)
        state = Health(
            subject=subject,
            status=status,
            message=message,
            fault=fault,
            time_s=self._clock.unix_s(),
        )
        with self._lock:
            before, self._states[subject] = self._states.get(subject), state
            if before and (before.status, before.message) == (status, message):
                return
            # A loose cable would otherwise fill the log.
            if self._repeats.is_news(f"{subject} {message or status}", self._clock.now_s()):
                self._logged.add(subject)
                level = logging.ERROR if fault else logging.WARNING
                log.log(level, "%s: %s", subject, message or f"{state.summary()}.")
            if not before or before.status != status:
                self._publish([state], self._clock.moment())

    def clear(self, subject: str) -> None:
        if subject not in self._states:
            return
        with self._lock:
            if self._states.pop(subject, None):
                if subject in self._logged:
                    self._logged.remove(subject)
                    log.info("%s: ok again.", subject)
                recovery = Health(subject=subject, status=Status.OK, time_s=self._clock.unix_s())
                self._publish([recovery], self._clock.moment())

    def keep(self, records: Sequence[Record]) -> None:
        """Keep the pipeline's notices, which are published already, for reminders."""
        for record in records:
            if notice := record.notice():
                log.warning("%s: %s.", notice.subject, notice.text)
                with self._lock:
                    self._alarms[notice.key] = record
                    if notice.level is Level.CLEARED:
                        del self._alarms[notice.key]

    def active(self) -> list[Record]:
        return [*self._states.copy().values(), *self._alarms.copy().values()]

    def _notices(self) -> list[tuple[Notice, str | None]]:
        return [(notice, x.message) for x in self.active() if (notice := x.notice())]

    def troubles(self) -> list[str]:
        return [f"{x.subject}: {message or x.text}" for x, message in self._notices()]

    def has_fault(self) -> bool:
        """Fog and alarms are no faults."""
        return any(notice.level is Level.FAULT for notice, _ in self._notices())

    def remind(self, publish: Publish) -> None:
        with self._lock:
            publish(self.active(), self._clock.moment())
