"""The one pipeline. The service drives it from its threads, and replay in turn.

frame ─► admit ─► each job ─► on_results ─┐
                                          ├─► stages ─► records
sample or tick ─────────────► on_sample ──┘
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.core.samples import Sample, Tick
from helmsight.perception.repeats import RepeatWatch
from helmsight.tasks.job import Job
from helmsight.tasks.stages.alarms import LimitAlarms
from helmsight.tasks.stages.attitude import AttitudeFusion, CrossCheck
from helmsight.tasks.stages.stage import Stage
from helmsight.tasks.table import TASKS
from helmsight.tasks.task import TaskSetup

STAGE_RECORDS = (*LimitAlarms.makes, *AttitudeFusion.makes, *CrossCheck.makes)


def record_types() -> list[type[Record]]:
    """Every kind of record that a pipeline can give."""
    return [*(task.record for task in TASKS.values()), *STAGE_RECORDS]


class Pipeline:
    """`admit` may be called on each camera's own thread. The other methods must take turns."""

    def __init__(
        self, setups: Sequence[TaskSetup], drift_limits_deg: Mapping[str, float] | None = None
    ) -> None:
        self._repeats = {setup.camera: RepeatWatch() for setup in setups}
        self._stages: list[Stage] = [
            LimitAlarms(setups),
            AttitudeFusion(),
            CrossCheck(drift_limits_deg or {}),
        ]

    def admit(self, frame: Frame) -> Frame:
        """The frame, with what the camera's earlier frames say of it."""
        if frame.repeated is not None:
            return frame
        repeated = self._repeats[frame.camera].repeats(frame.picture, frame.clock_s)
        return replace(frame, repeated=repeated)

    def is_frozen(self, camera: str) -> bool:
        return self._repeats[camera].frozen

    def on_results(self, frame: Frame, records: Sequence[Record]) -> list[Record]:
        """A job's records of a frame, each followed by those that follow from it."""
        return list(self._followed(records, frame.clock_s))

    def on_sample(self, sample: Sample) -> list[Record]:
        records = [
            record
            for stage in self._stages
            for record in (
                stage.on_tick(sample) if isinstance(sample, Tick) else stage.on_sample(sample)
            )
        ]
        return list(self._followed(records, sample.clock_s))

    def on_frame(self, frame: Frame, jobs: Iterable[Job]) -> list[Record]:
        """All the steps for one frame, on this thread."""
        frame = self.admit(frame)
        own = (job for job in jobs if job.setup.camera == frame.camera)
        return [record for job in own for record in self.on_results(frame, job.process(frame))]

    def _followed(self, records: Iterable[Record], clock_s: float) -> Iterator[Record]:
        for record in records:
            yield record
            for stage in self._stages:
                if derived := stage.on_record(record, clock_s):
                    yield from self._followed(derived, clock_s)
