"""The work that is done on a camera's frames."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.limits import Limits
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame, shrunk
from helmsight.core.results import Edges, GaugeReading, Result, Scene, SeaLine
from helmsight.engines.loader import EngineSet
from helmsight.perception.edges.net import net_edges
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.panel.alarms import GaugeAlarms
from helmsight.perception.panel.follower import PanelFollower
from helmsight.perception.scene import label_scene
from helmsight.perception.sealine.estimator import SeaLineEstimator
from helmsight.perception.sealine.tracker import AttitudeTracker
from helmsight.service.config import Config, Task

WRONG_CALIBRATION = "wrong_calibration"


@dataclass(frozen=True)
class Job:
    camera: str
    task: str
    measure: Callable[[Frame], Sequence[Result]]
    period_s: float = 0.0
    """The least time between the frames that it takes from a live camera."""
    priority: int = 1
    """A lower number goes first."""

    @property
    def subject(self) -> str:
        return f"{self.task} on {self.camera}"

    def process(self, frame: Frame) -> list[Result]:
        results = map(_finite, self.measure(frame))
        return [replace(result, source=frame.camera, time_s=frame.time_s) for result in results]


def _finite(result: Result) -> Result:
    """A result with a NaN anywhere in it is trusted nowhere."""
    if all(math.isfinite(value) for value in vars(result).values() if isinstance(value, float)):
        return result
    if isinstance(result, GaugeReading):
        return GaugeReading(status="invalid", name=result.name, dial=result.dial)
    return SeaLine(status="invalid") if isinstance(result, SeaLine) else result


def sealine_job(name: str, camera: Camera, engines: EngineSet) -> Job:
    estimator = SeaLineEstimator(engines.open("sealine"), camera)
    tracker = AttitudeTracker()

    def measure(frame: Frame) -> list[Result]:
        if frame.repeated:
            return [SeaLine(status="frozen")]
        try:
            line = estimator.estimate(frame.pixels, frame.pixel_aspect)
        except InputError as error:
            return [SeaLine(status=WRONG_CALIBRATION, message=str(error))]
        return [tracker.update(line, frame.clock_s)]

    return Job(name, "sealine", measure)


def gauge_job(
    name: str,
    engines: EngineSet,
    dials: Sequence[DialSetup] = (),
    limits: Mapping[str, Limits] | None = None,
    *,
    discover: bool = True,
) -> Job:
    reader = DialReader.open(engines.open)
    follower = PanelFollower(dials, reader, engines.open("needle"), discover=discover)
    alarms = {gauge: GaugeAlarms(gauge, own) for gauge, own in (limits or {}).items()}

    def measure(frame: Frame) -> list[Result]:
        results: list[Result] = []
        for reading in follower.update(frame.image, frame.clock_s):
            results.append(reading)
            if reading.name in alarms:
                results += alarms[reading.name].update(reading, frame.clock_s)
        return results

    return Job(name, "gauge", measure)


def scene_job(name: str, camera: Camera, engines: EngineSet) -> Job:
    engine = engines.open("scene")

    def measure(frame: Frame) -> list[Result]:
        try:
            return [label_scene(engine, frame.image, camera, frame.pixel_aspect)]
        except InputError as error:
            return [Scene(status=WRONG_CALIBRATION, message=str(error))]

    return Job(name, "scene", measure)


def edges_job(name: str, engines: EngineSet) -> Job:
    """On the frame shrunk to the net's input, so that its cost does not grow with the camera."""
    engine = engines.open("edges")

    def measure(frame: Frame) -> list[Result]:
        zoom = min(*np.sort(engine.input_shape[1:3]) / np.sort(frame.image.shape[:2]), 1)
        return [Edges.of(cv2.convertScaleAbs(net_edges(engine, shrunk(frame.image, zoom))))]

    return Job(name, "edges", measure)


def plain_job(name: str, task: str, camera: Camera, engines: EngineSet) -> Job:
    """A task with no settings but the camera's geometry."""
    if task in ("sealine", "scene"):
        return (sealine_job if task == "sealine" else scene_job)(name, camera, engines)
    return (gauge_job if task == "gauge" else edges_job)(name, engines)


def configured_job(
    config: Config, name: str, task: Task, engines: EngineSet, camera: Camera | None = None
) -> Job:
    """`camera` takes the place of the config's geometry."""
    settings = config.cameras[name]
    if task == "gauge":
        dials = config.dials(name)
        job = gauge_job(name, engines, dials, config.gauges, discover=settings.find_dials)
    else:
        job = plain_job(name, task, camera or settings.camera(), engines)
    return replace(job, period_s=1 / (settings.hz(task) or math.inf), priority=settings.rank(task))
