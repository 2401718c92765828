"""A task at work on a camera, with the checks that every task's frames and records get."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass, replace

import numpy as np

from helmsight.core.engine import OpenEngine
from helmsight.core.errors import CalibrationError, NotFiniteError
from helmsight.core.frames import Frame
from helmsight.core.records.base import Record
from helmsight.core.samples import Sample
from helmsight.core.status import Status
from helmsight.perception.panel.memory import GaugeMemory
from helmsight.tasks.task import TaskSetup


class Job:
    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None:
        self.setup, self._task = setup, setup.task(setup, open_engine)

    def process(self, frame: Frame) -> list[Record]:
        return [replace(x, source=frame.camera, time_s=frame.time_s) for x in self._measure(frame)]

    def blank(self, status: Status, message: str | None = None) -> list[Record]:
        records = self._task.blank(status)
        return [replace(x, source=self.setup.camera, message=message) for x in records]

    def on_sample(self, sample: Sample) -> None:
        if sample.source == self.setup.camera:
            self._task.on_sample(sample)

    def memories(self) -> Mapping[str, GaugeMemory]:
        return self._task.memories()

    def _measure(self, frame: Frame) -> Sequence[Record]:
        if frame.repeated and self._task.needs_new_pictures:
            return self.blank(Status.FROZEN)
        try:
            records = self._task.measure(frame)
        except CalibrationError as error:
            return self.blank(Status.WRONG_CALIBRATION, str(error))
        except NotFiniteError as error:
            return self.blank(Status.INVALID, str(error))
        return records if all(map(_is_finite, records)) else self.blank(Status.INVALID)


def _is_finite(value: object) -> bool:
    if value is None or isinstance(value, str):
        return True
    if isinstance(value, float | np.floating):
        return math.isfinite(value)
    if isinstance(value, tuple):
        return all(map(_is_finite, value))
    return not is_dataclass(value) or all(map(_is_finite, vars(value).values()))
