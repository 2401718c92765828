"""Telling the operator why there is no attitude."""

from collections.abc import Sequence

from helmsight.core.clock import Moment
from helmsight.core.records.attitude import Attitude
from helmsight.core.records.base import Record
from helmsight.core.status import BaseStatus, Status
from helmsight.service.health import HealthBoard

_OUTAGE_S = 1.0  # A wave on the lens is not news.
_FAULTS = (Status.CAMERAS_DISAGREE, Status.WRONG_CALIBRATION, Status.INVALID)
_MESSAGES: dict[BaseStatus, str] = {
    Status.NO_LINE: "No sea-line is in sight: fog, darkness, land or a covered lens.",
    Status.UNTRUSTED: "The line in sight does not fix the attitude well enough to send.",
}


class AttitudeOutage:
    def __init__(self, health: HealthBoard) -> None:
        self._health = health
        self._good_s: float | None = None

    def on_results(self, records: Sequence[Record], moment: Moment) -> None:
        for record in records:
            if isinstance(record, Attitude):
                self._follow(record, moment.captured_s)

    def _follow(self, attitude: Attitude, clock_s: float) -> None:
        if attitude.status == Status.OK or self._good_s is None:
            self._good_s = clock_s
        if attitude.status == Status.OK:
            self._health.clear("attitude")
        elif clock_s - self._good_s > _OUTAGE_S:
            self._good_s = clock_s
            message = attitude.message or _MESSAGES.get(attitude.status)
            self._health.report(
                "attitude", attitude.status, message, fault=attitude.status in _FAULTS
            )
