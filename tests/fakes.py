"""Tasks and frames that a test scripts."""

from contextlib import contextmanager

import numpy as np

from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.attitude import SeaLine
from helmsight.service.scheduler import Scheduler
from helmsight.tasks.job import Job
from helmsight.tasks.task import Task, TaskSetup

_BLACK = np.zeros((1, 1, 3), np.uint8)


def frame(time_s, camera="bow", image=_BLACK):
    return Frame(camera, BgrPicture(image), time_s, time_s, repeated=False)


def job(measure=lambda _: [SeaLine()], camera="bow", rate_hz=None, priority=1):
    class Scripted(Task):
        record = SeaLine

        def __init__(self, setup, open_engine):
            pass

        def measure(self, frame):
            return measure(frame)

    return Job(TaskSetup("scripted", Scripted, camera, rate_hz, priority), None)


@contextmanager
def scheduling(jobs, *sinks):
    scheduler = Scheduler(jobs, sinks)
    scheduler.start()
    try:
        yield scheduler
    finally:
        for lane in scheduler.lanes:
            lane.stop()
