"""Handing frames to jobs, aboard and in replay."""

import logging
import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from helmsight.core.frames import Frame
from helmsight.core.results import Result
from helmsight.service.jobs import Job

log = logging.getLogger(__name__)

Sink = Callable[[Frame, Sequence[Result]], None]

# When the cores are short, the kernel then serves attitude first.
_NICENESS = {"gauge": 5}


class Scheduler:
    """Runs each job on its camera's frames, and gives the results to the sinks.

    With `live`, each job has a thread and room for one waiting frame, which a newer one replaces,
    so that a slow job holds up no other. Otherwise `submit` does all the work on every frame
    before it returns, so that the results do not depend on timing.
    """

    def __init__(self, jobs: Sequence[Job], sinks: Sequence[Sink], *, live: bool) -> None:
        self.lanes = [Lane(job, sinks) for job in jobs]
        self._live = live

    def __enter__(self) -> "Scheduler":
        for lane in self.lanes if self._live else ():
            lane.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for lane in self.lanes if self._live else ():
            lane.stop()

    def submit(self, frame: Frame) -> None:
        for lane in self.lanes:
            if lane.job.camera == frame.camera:
                (lane.offer if self._live else lane.work)(frame)


class Lane:
    """A job, its waiting frame and its counters."""

    def __init__(self, job: Job, sinks: Sequence[Sink]) -> None:
        self.job, self._sinks = job, sinks
        self.done = self.dropped = self.failed = 0
        self.thread = threading.Thread(
            target=self._serve, name=f"{job.camera}-{job.task}", daemon=True
        )
        self._changed = threading.Condition()
        self._waiting: Frame | None = None
        self._due_s = -math.inf
        self._stopping = False

    def work(self, frame: Frame) -> None:
        results = self.job.process(frame)
        for sink in self._sinks:
            sink(frame, results)
        self.done += 1

    def offer(self, frame: Frame) -> None:
        if period_s := self.job.period_s:
            if frame.clock_s < self._due_s:
                return
            self._due_s = max(self._due_s, frame.clock_s - period_s / 2) + period_s
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = frame
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self.thread.join(timeout=1)

    def _serve(self) -> None:
        with suppress(OSError):
            os.nice(_NICENESS.get(self.job.task, 0))  # On Linux this is the calling thread's alone.
        failing = False
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                frame, self._waiting = self._waiting, None
            if frame is None or self._stopping:
                return
            try:
                self.work(frame)
                failing = False
            except Exception as error:
                self.failed += 1
                if not failing:
                    log.error(
                        "The %s task of camera %r failed: %r", self.job.task, self.job.camera, error
                    )
                failing = True
