"""The work that is done on a camera's frames."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.limits import Limits
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.core.results import Result, SeaLine
from helmsight.engines.loader import EngineSet
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.panel.alarms import GaugeAlarms
from helmsight.perception.panel.follower import PanelFollower
from helmsight.perception.sealine.estimator import SeaLineEstimator
from helmsight.perception.sealine.tracker import AttitudeTracker
from helmsight.service.config import Config

log = logging.getLogger(__name__)

WRONG_CALIBRATION = "wrong_calibration"


@dataclass(frozen=True)
class Job:
    camera: str
    task: str
    measure: Callable[[Frame], Sequence[Result]]
    period_s: float = 0.0
    """The least time between the frames that it takes from a live camera."""

    def process(self, frame: Frame) -> list[Result]:
        return [replace(r, source=frame.camera, time_s=frame.time_s) for r in self.measure(frame)]


def sealine_job(name: str, camera: Camera, engines: EngineSet) -> Job:
    estimator = SeaLineEstimator(engines.open("sealine"), camera)
    tracker = AttitudeTracker()

    def measure(frame: Frame) -> list[Result]:
        try:
            line = estimator.estimate(frame.image, frame.pixel_aspect)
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


def configured_jobs(config: Config, name: str, engines: EngineSet) -> list[Job]:
    """One camera's jobs, attitude first."""
    settings, jobs = config.cameras[name], []
    if "sealine" in settings.tasks:
        if settings.mount is None:
            log.info("Camera %r has no mount, so it is assumed level and facing the bow.", name)
        jobs.append(sealine_job(name, settings.camera(), engines))
    if "gauge" in settings.tasks:
        job = gauge_job(
            name, engines, config.dials(name), config.gauges, discover=settings.find_dials
        )
        jobs.append(replace(job, period_s=1 / settings.gauge_hz))
    return jobs
