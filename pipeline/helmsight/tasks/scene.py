"""Water, sky and obstacles."""

from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame
from helmsight.core.records.maps import Scene
from helmsight.perception.scene import label_scene
from helmsight.tasks.task import Task, TaskSetup


class SceneTask(Task):
    record = Scene
    rate_hz = 2

    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None:
        self._engine, self._geometry = open_engine("scene"), setup.geometry

    def measure(self, frame: Frame) -> list[Scene]:
        return [label_scene(self._engine, frame.image, self._geometry, frame.pixel_aspect)]
