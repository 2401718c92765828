"""The service: cameras in, sentences out, until told to stop."""

import logging
import threading
from contextlib import ExitStack

from helmsight.core.clock import monotonic_s
from helmsight.core.errors import InputError
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.service.config import CameraConfig, Config
from helmsight.service.jobs import configured_jobs
from helmsight.service.notices import Notices
from helmsight.service.printer import Printer
from helmsight.service.scheduler import Scheduler, Sink
from helmsight.service.wire import Wire
from helmsight.sources.gstreamer import GstCamera, gstreamer

log = logging.getLogger(__name__)

_POLL_S = 0.1
_SILENCE_S = 10.0
_RETRY_S = 1.0


def serve(
    config: Config, options: EngineOptions, stop: threading.Event, *, print_json: bool = False
) -> None:
    gstreamer()
    if not config.outputs and not print_json:
        log.warning(
            "The config has no [outputs.NAME] table, so nothing is sent. Add one, or --json."
        )
    with ExitStack() as stack:
        engines = stack.enter_context(EngineSet(options))
        jobs = [job for name in config.cameras for job in configured_jobs(config, name, engines)]
        wires = [stack.enter_context(Wire(output)) for output in config.outputs.values()]
        sinks: list[Sink] = [*wires, Notices()]
        if print_json:
            sinks.append(printer := stack.enter_context(Printer()))
        scheduler = stack.enter_context(Scheduler(jobs, sinks, live=True))
        watchers = [
            threading.Thread(
                target=_watch, args=(name, camera, scheduler, stop), name=name, daemon=True
            )
            for name, camera in config.cameras.items()
        ]
        for watcher in watchers:
            watcher.start()
        stop.wait()
        for watcher in watchers:
            watcher.join(timeout=0.5)
    for lane in scheduler.lanes:
        counts = (lane.done, lane.dropped, lane.failed)
        log.info(
            "%s on %r: %d frames done, %d dropped, %d failed.",
            lane.job.task,
            lane.job.camera,
            *counts,
        )
    for wire in wires:
        counts = (wire.sent, wire.outbox.dropped, wire.failed)
        log.info("%s: %d sentences sent, %d superseded, %d failed.", wire.port.path, *counts)
    if print_json and printer.dropped:
        log.warning("%d JSON lines were dropped, because their reader was slow.", printer.dropped)


def _watch(name: str, settings: CameraConfig, scheduler: Scheduler, stop: threading.Event) -> None:
    """Feed the scheduler from one camera, rebuilding its pipeline whenever it is lost."""
    state = ""
    while not stop.is_set():
        try:
            with GstCamera(name, settings.source, settings.latency_ms / 1000) as camera:
                heard_s = monotonic_s()
                while not stop.is_set():
                    if frame := camera.read(_POLL_S):
                        scheduler.submit(frame)
                        heard_s = monotonic_s()
                        if state != "running":
                            state = "running"
                            log.info("Camera %r delivers %dx%d.", name, *frame.image.shape[1::-1])
                    elif monotonic_s() - heard_s > _SILENCE_S:
                        raise InputError(f"No frame for {_SILENCE_S:g} s. Check the camera.")
        except InputError as error:
            if state != str(error):
                state = str(error)
                log.error("Camera %r: %s", name, error)
            stop.wait(_RETRY_S)
