"""Where the service's threads meet the pipeline, and its records leave for their consumers."""

import threading
from collections.abc import Sequence

from helmsight.core.clock import Clock, Moment
from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.core.samples import Sample, Tick
from helmsight.outputs.output import SampleSink
from helmsight.service.health import HealthBoard, Publish
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline


class Hub:
    """Any thread may call it. Listeners get the records in the pipeline's own order."""

    def __init__(self, pipeline: Pipeline, clock: Clock) -> None:
        self.listeners: list[Publish] = []
        self.sample_listeners: list[SampleSink] = []
        self.health = HealthBoard(self.publish, clock)
        self._pipeline, self._clock = pipeline, clock
        self._lock = threading.Lock()

    def publish(self, records: Sequence[Record], moment: Moment) -> None:
        for listener in self.listeners:
            listener(records, moment)

    def on_results(self, job: Job, frame: Frame, records: Sequence[Record]) -> None:
        with self._lock:
            self._pass_on(self._pipeline.on_results(frame, records), frame.moment)

    def on_sample(self, sample: Sample) -> None:
        with self._lock:
            for listener in self.sample_listeners:
                listener(sample)
            if records := self._pipeline.on_sample(sample):
                self._pass_on(records, self._clock.moment())

    def tick(self) -> None:
        self.on_sample(Tick(time_s=self._clock.unix_s(), clock_s=self._clock.now_s()))

    def _pass_on(self, records: Sequence[Record], moment: Moment) -> None:
        self.publish(records, moment)
        self.health.keep(records)
