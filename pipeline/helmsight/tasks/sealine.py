"""Roll and pitch from one camera."""

from collections.abc import Mapping, Sequence

from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame
from helmsight.core.records.attitude import AXES, SeaLine
from helmsight.core.records.base import Channel
from helmsight.perception.sealine.estimator import ENOUGH_ROWS, SeaLineEstimator
from helmsight.perception.sealine.tracker import AttitudeTracker
from helmsight.tasks.task import Task, TaskSetup


class SeaLineTask(Task):
    record = SeaLine
    priority = 1
    enough_rows = ENOUGH_ROWS
    needs_new_pictures = True

    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None:
        self._estimator = SeaLineEstimator(open_engine("sealine"), setup.geometry)
        self._tracker = AttitudeTracker()

    def measure(self, frame: Frame) -> list[SeaLine]:
        line = self._estimator.estimate(frame.picture, frame.pixel_aspect)
        return [self._tracker.update(line, frame.clock_s)]

    @classmethod
    def channels(cls, setup: TaskSetup) -> Mapping[Channel, None]:
        return dict.fromkeys(Channel(axis, axis, "deg") for axis in AXES)

    @classmethod
    def notes(cls, setup: TaskSetup) -> Sequence[str]:
        notes = []
        if not setup.has_mount:
            notes.append("has no mount, so it is assumed level and facing the bow.")
        if setup.geometry.min_shore_distance_m is None:
            notes.append(
                "sends no angles from a shoreline until height_m and min_shore_distance_m are set."
            )
        return [f"camera {setup.camera} {note}" for note in notes]
