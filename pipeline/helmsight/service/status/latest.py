"""The newest records of each job and each stage, for as long as they are fresh."""

from collections.abc import Sequence
from typing import NamedTuple

from helmsight.core.clock import Clock, Moment
from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import STAGE_RECORDS


class Seen(NamedTuple):
    frame: Frame
    records: Sequence[Record]


class Latest:
    """It holds them by reference. The threads that make them write, and the page's thread reads."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._seen: dict[Job, Seen] = {}
        self._derived: dict[tuple[str, str | None], tuple[Record, float]] = {}

    def on_frame(self, job: Job, frame: Frame, records: Sequence[Record]) -> None:
        self._seen[job] = Seen(frame, records)

    def on_results(self, records: Sequence[Record], moment: Moment) -> None:
        for record in records:
            if isinstance(record, STAGE_RECORDS):
                self._derived[record.type, record.source] = record, moment.captured_s

    def age_s(self, job: Job) -> float | None:
        seen = self._seen.get(job)
        return self._clock.now_s() - seen.frame.clock_s if seen else None

    def of(self, job: Job) -> Seen | None:
        age_s = self.age_s(job)
        return self._seen[job] if age_s is not None and age_s < job.setup.fresh_s else None

    def derived(self) -> list[tuple[Record, float]]:
        """Each with its age."""
        aged = [(x, self._clock.now_s() - at_s) for x, at_s in self._derived.copy().values()]
        return [(record, age_s) for record, age_s in aged if age_s < record.max_age_s]
