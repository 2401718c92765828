"""Running a recording's events through the pipeline, in turn."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from helmsight.core.clock import SYSTEM_CLOCK, Clock
from helmsight.core.errors import InputError
from helmsight.core.frames import LONGEST_STEP_S, Frame
from helmsight.core.records.base import Record
from helmsight.core.samples import Sample, Tick
from helmsight.core.status import Status
from helmsight.outputs.message_log import MessageLog
from helmsight.outputs.output import Output
from helmsight.sources.recording import Event
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline

log = logging.getLogger(__name__)

_MOST_DISORDER_S = 0.5  # Between the frames of several cameras.
_MOST_PROBLEMS = 20


class Step(NamedTuple):
    event: Frame | Sample
    records: list[Record]
    """Those that followed from it, and are not redundant."""


class Driver:
    """With an `output` or `realtime`, frames are released at the recording's own pace."""

    def __init__(
        self, output: Output | None = None, *, realtime: bool = False, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        self._output, self._is_paced, self._clock = output, realtime or output is not None, clock
        self._messages = MessageLog()
        self._problems: dict[str, int] = {}
        self._released_s: float | None = None
        self._due_s = 0.0

    def problems(self) -> list[str]:
        """Why any frames could not be used."""
        return [f"{text} ({n} times)" if n > 1 else text for text, n in self._problems.items()]

    def run(
        self, events: Iterable[Event], pipeline: Pipeline, jobs: Sequence[Job]
    ) -> Iterator[Step]:
        """A black box holds the ticks that were made aboard. Elsewhere each frame serves as one."""
        has_ticks = False
        for event in events:
            if isinstance(event, InputError):
                self._complain(str(event))
                continue
            if isinstance(event, Sample):
                has_ticks |= isinstance(event, Tick)
                self._tell(event, jobs)
                records = pipeline.on_sample(event)
            else:
                self._wait_for(event.clock_s)
                records = self._measure(event, pipeline, jobs)
                if not has_ticks:
                    tick = Tick(source=event.camera, time_s=event.time_s, clock_s=event.clock_s)
                    records += pipeline.on_sample(tick)
            if self._output:
                self._output.publish(records, self._clock.moment())
            yield Step(event, [record for record in records if not record.is_redundant])

    def _tell(self, sample: Sample, jobs: Sequence[Job]) -> None:
        try:
            for job in jobs:
                job.on_sample(sample)
        except InputError as error:
            self._complain(
                f"What was remembered of camera {sample.source} {error}. It is left out."
            )

    def _complain(self, problem: str) -> None:
        if self._note(problem):
            log.error("%s", problem)

    def _measure(self, frame: Frame, pipeline: Pipeline, jobs: Sequence[Job]) -> list[Record]:
        records = pipeline.on_frame(frame, jobs)
        self._messages.on_frame(frame, records)
        for record in records:
            if record.status == Status.WRONG_CALIBRATION and not record.is_redundant:
                self._note(record.message or record.status)
        return records

    def _note(self, problem: str) -> bool:
        """Returns whether it is new."""
        is_new = problem not in self._problems
        if not is_new or len(self._problems) < _MOST_PROBLEMS:
            self._problems[problem] = self._problems.get(problem, 0) + 1
        return is_new

    def _wait_for(self, clock_s: float) -> None:
        if not self._is_paced:
            return
        step_s = None if self._released_s is None else clock_s - self._released_s
        if step_s is not None and -_MOST_DISORDER_S < step_s <= LONGEST_STEP_S:
            self._due_s += step_s
        else:
            self._due_s = self._clock.now_s()
        self._released_s = clock_s
        self._clock.sleep(max(self._due_s - self._clock.now_s(), 0))
