"""Records that are news, and not measurements."""

from dataclasses import dataclass
from typing import ClassVar

from helmsight.core.records.base import Level, Notice, Record, amount
from helmsight.core.status import BaseStatus, Status

_MAX_AGE_S = 10.0


@dataclass(frozen=True, kw_only=True)
class Alarm(Record):
    """Made when an alarm is raised, and when it clears."""

    type: ClassVar[str] = "alarm"
    max_age_s: ClassVar[float] = _MAX_AGE_S

    name: str
    alarm: str
    active: bool
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    cause: BaseStatus | None = None
    """Why there is no value."""

    @property
    def label(self) -> str:
        return self.name

    def summary(self) -> str:
        state = f"{self.alarm} {'alarm' if self.active else 'cleared'}"
        if self.value is not None:
            return f"{state}, {amount(self.value, self.unit)}"
        return f"{state}, {self.cause.words}" if self.cause else state

    def notice(self) -> Notice:
        level = Level.ALARM if self.active else Level.CLEARED
        return Notice((self.type, self.name, self.alarm), self.name, self.summary(), level)


@dataclass(frozen=True, kw_only=True)
class Health(Record):
    """The state of one part of the service. `status` is "ok" again when it recovers."""

    type: ClassVar[str] = "health"
    max_age_s: ClassVar[float] = _MAX_AGE_S

    subject: str
    fault: bool = False
    """Whether something is broken. Fog, for one, is not."""

    def notice(self) -> Notice:
        trouble = Level.FAULT if self.fault else Level.WARNING
        level = Level.CLEARED if self.status == Status.OK else trouble
        return Notice((self.type, self.subject), self.subject, self.summary(), level)
