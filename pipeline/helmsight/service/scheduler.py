"""Handing live frames to jobs."""

import threading
from collections.abc import Callable, Sequence

from helmsight.core.clock import Pacer
from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.core.threads import lower_priority
from helmsight.tasks.job import Job

Sink = Callable[[Job, Frame, Sequence[Record]], None]

_NICENESS_STEP = 5  # Each gives a thread about a third of the share of a busy core.
_OVERLOAD = 0.05  # The share of its frames that a job may drop before lower ones give way.
_SLOWER, _FASTER, _SLOWEST = 1.6, 1.15, 16.0
_USUAL_PERIOD_S = 0.03


class Scheduler:
    """Runs each job on its camera's frames, and gives the records to the sinks.

    Each job has a thread and room for one waiting frame, which a newer one replaces, so that a
    slow job holds up no other.
    """

    def __init__(self, jobs: Sequence[Job], sinks: Sequence[Sink]) -> None:
        ranks = sorted({job.setup.priority for job in jobs})
        self.lanes = [Lane(job, sinks, ranks.index(job.setup.priority)) for job in jobs]
        self._counted = [(0, 0)] * len(jobs)

    def start(self) -> None:
        for lane in self.lanes:
            lane.thread.start()

    def submit(self, frame: Frame) -> None:
        for lane in self.lanes:
            if lane.job.setup.camera == frame.camera:
                lane.offer(frame)

    def balance(self) -> None:
        """Call this every second. While a job drops frames, the lowest ones below it slow down."""
        counts = [(lane.done, lane.dropped) for lane in self.lanes]
        pressed = [
            lane.rank
            for lane, now, then in zip(self.lanes, counts, self._counted, strict=True)
            if now[1] - then[1] > _OVERLOAD * (now[0] - then[0])
        ]
        self._counted = counts
        below = [lane for lane in self.lanes if pressed and lane.rank > min(pressed)]
        yielding = max((lane.rank for lane in below if lane.slowdown < _SLOWEST), default=None)
        for lane in self.lanes:
            if lane not in below:
                lane.slowdown = max(lane.slowdown / _FASTER, 1)
            elif lane.rank == yielding:
                lane.slowdown = min(lane.slowdown * _SLOWER, _SLOWEST)


class Lane:
    """A job, its waiting frame and its counters."""

    def __init__(self, job: Job, sinks: Sequence[Sink], rank: int = 0) -> None:
        self.job, self.rank, self._sinks = job, rank, sinks
        self.done = self.dropped = self.failed = 0
        """`dropped` counts the frames that it was due to take, and did not."""
        self.shed = 0
        """The frames that it left out to make room for a higher job."""
        self.slowdown = 1.0
        self.working_on: Frame | None = None
        self.error: Exception | None = None
        """Why the latest frame failed."""
        self.thread = threading.Thread(target=self._serve, name=job.setup.subject, daemon=True)
        self._changed = threading.Condition()
        self._waiting: Frame | None = None
        self._pacer, self._slow_pacer = Pacer(), Pacer()
        self._stopping = False

    def _work(self, frame: Frame) -> None:
        records = self.job.process(frame)
        for sink in self._sinks:
            sink(self.job, frame, records)
        self.done += 1

    def offer(self, frame: Frame) -> None:
        if not self._pacer.admits(frame.clock_s, self.job.setup.period_s):
            return
        slow_s = self.slowdown * (self.job.setup.period_s or _USUAL_PERIOD_S)
        if self.slowdown > 1 and not self._slow_pacer.admits(frame.clock_s, slow_s):
            self.shed += 1
            return
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = frame
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()

    def _serve(self) -> None:
        lower_priority(_NICENESS_STEP * self.rank)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                self.working_on, self._waiting = self._waiting, None
            if self.working_on is None or self._stopping:
                return
            try:
                self._work(self.working_on)
                self.error = None
            except Exception as error:
                self.failed, self.error = self.failed + 1, error
            self.working_on = None
