"""The service: cameras in, sentences out, until told to stop."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack

from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.config import Config
from helmsight.service.jobs import configured_jobs
from helmsight.service.notices import Notices
from helmsight.service.printer import Printer
from helmsight.service.scheduler import Scheduler, Sink
from helmsight.service.wire import Wire
from helmsight.sources.gstreamer import gstreamer

log = logging.getLogger(__name__)


def serve(config: Config, options: EngineOptions, *, print_json: bool = False) -> None:
    """Runs until KeyboardInterrupt, which it passes on once everything is shut."""
    gstreamer()
    if not config.outputs and not print_json:
        log.warning("The config has no outputs, so nothing is sent. Add [outputs.NAME], or --json.")
    with ExitStack() as stack:
        engines = stack.enter_context(EngineSet(options))
        jobs = [job for name in config.cameras for job in configured_jobs(config, name, engines)]
        wires = [stack.enter_context(Wire(output)) for output in config.outputs.values()]
        sinks: list[Sink] = [*wires, Notices()]
        if print_json:
            sinks.append(stack.enter_context(Printer()))
        scheduler = stack.enter_context(Scheduler(jobs, sinks, live=True))
        stack.callback(_log_counts, scheduler, wires)
        for name, camera in config.cameras.items():
            stack.enter_context(CameraWatch(name, camera, scheduler.submit))
        # A signal that lands on another thread is handled only once this one wakes.
        while True:
            time.sleep(0.2)


def _log_counts(scheduler: Scheduler, wires: Sequence[Wire]) -> None:
    for lane in scheduler.lanes:
        counts = f"{lane.done} frames done, {lane.dropped} dropped, {lane.failed} failed"
        log.info("%s on %r: %s.", lane.job.task, lane.job.camera, counts)
    for wire in wires:
        unsent = f"{wire.outbox.superseded} superseded, {wire.outbox.expired} too old"
        log.info(
            "%s: %d sentences sent, %s, %d failed.", wire.port.path, wire.sent, unsent, wire.failed
        )
