"""Edge maps."""

import cv2
import numpy as np

from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame, shrunk
from helmsight.core.records.maps import Edges
from helmsight.perception.edges.net import net_edges
from helmsight.tasks.task import Task, TaskSetup


class EdgesTask(Task):
    """On the frame shrunk to the net's input, so that its cost does not grow with the camera."""

    record = Edges
    rate_hz = 2

    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None:
        self._engine = open_engine("edges")

    def measure(self, frame: Frame) -> list[Edges]:
        zoom = min(*np.sort(self._engine.image_shape[1:3]) / np.sort(frame.picture.size), 1)
        return [Edges.of(cv2.convertScaleAbs(net_edges(self._engine, shrunk(frame.image, zoom))))]
