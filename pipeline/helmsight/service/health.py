"""What is wrong at present, in plain words."""

import logging
import threading
from collections.abc import Callable, Sequence

from helmsight.core.clock import Moment, unix_s
from helmsight.core.results import OK, Alarm, Health, Result
from helmsight.outputs.records import summary
from helmsight.service.notices import Repeats
from helmsight.sources.addresses import without_passwords

log = logging.getLogger(__name__)

Publish = Callable[[Sequence[Result], Moment], None]

_RELOG_S = 60.0


class HealthBoard:
    """Any thread may report. Changes are logged and published; `remind` publishes all again."""

    def __init__(self, publish: Publish) -> None:
        self._publish = publish
        self._lock = threading.RLock()
        self._active: dict[tuple[str, str], Health | Alarm] = {}
        self._repeats = Repeats(_RELOG_S)
        self._logged: set[str] = set()

    def report(self, subject: str, status: str, message: str | None, *, fault: bool = True) -> None:
        message = message and without_passwords(message)
        state = Health(
            subject=subject, status=status, message=message, fault=fault, time_s=unix_s()
        )
        with self._lock:
            before = self._active.get((subject, ""))
            self._active[subject, ""] = state
            if before and (before.status, before.message) == (status, message):
                return
            # A loose cable would otherwise fill the log.
            if self._repeats.is_news(f"{subject} {message or status}", Moment.now().arrived_s):
                self._logged.add(subject)
                level = logging.ERROR if fault else logging.WARNING
                log.log(level, "%s: %s", subject, message or f"{summary(state)}.")
            if not before or before.status != status:
                self._publish([state], Moment.now())

    def clear(self, subject: str) -> None:
        if (subject, "") not in self._active:
            return
        with self._lock:
            if self._active.pop((subject, ""), None):
                if subject in self._logged:
                    self._logged.remove(subject)
                    log.info("%s: ok again.", subject)
                self._publish([Health(subject=subject, status=OK, time_s=unix_s())], Moment.now())

    def note(self, alarm: Alarm) -> None:
        """Keep an alarm, which is published already, for reminders."""
        log.warning("%s: %s.", alarm.name, summary(alarm))
        with self._lock:
            self._active[alarm.name, alarm.alarm] = alarm
            if not alarm.active:
                del self._active[alarm.name, alarm.alarm]

    def active(self) -> list[Health | Alarm]:
        return list(self._active.copy().values())

    def remind(self, publish: Publish) -> None:
        with self._lock:
            publish(self.active(), Moment.now())
