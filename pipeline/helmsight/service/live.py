"""The service: cameras in, messages out, until told to stop."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Protocol

from helmsight.core.clock import monotonic_s
from helmsight.core.errors import EngineError, HelmsightError
from helmsight.core.frames import Frame
from helmsight.engines.loader import EngineOptions
from helmsight.service import systemd
from helmsight.service.budget import line_budget
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.config import Config
from helmsight.service.engine_keeper import EngineKeeper
from helmsight.service.health import HealthBoard
from helmsight.service.hub import Hub
from helmsight.service.jobs import configured_job
from helmsight.service.notices import Notices
from helmsight.service.printer import Printer
from helmsight.service.scheduler import Scheduler, Sink
from helmsight.service.status.board import StatusBoard
from helmsight.service.status.server import StatusServer
from helmsight.service.supervisor import TICK_S, Supervisor
from helmsight.sources.gstreamer import gstreamer

if TYPE_CHECKING:
    from helmsight.service.black_box.recorder import Recorder

log = logging.getLogger(__name__)

_TICKS_A_SECOND = round(1 / TICK_S)
_REMIND_S = 5
_SLOW_START_S, _LONGEST_BUILD_S = 3, 3600
_STOP_S = 0.6
# How long a busy thread may keep Python's lock from one that wants it. The default is 5 ms.
_SWITCH_S = 0.0003


class Worker(Protocol):
    thread: threading.Thread

    def stop(self) -> None: ...


def _recorder(config: Config, health: HealthBoard) -> "Recorder | None":
    if config.recording is None:
        return None
    from helmsight.service.black_box.recorder import Recorder  # Slow to import.

    return Recorder(config, config.recording, health)


class Service:
    def __init__(self, config: Config, options: EngineOptions, *, print_json: bool = False) -> None:
        gstreamer()
        self._config, self._print_json = config, print_json
        self._hub = Hub()
        self._health = self._hub.health
        self._wires = config.wires()
        makers = [
            partial(configured_job, config, name, task)
            for name, camera in config.cameras.items()
            for task in camera.ranked_tasks()
        ]
        options = replace(options, store=options.store or config.engines.store)
        self._keeper = EngineKeeper(options, makers, self._health)
        self._recorder = _recorder(config, self._health)
        self._scheduler = Scheduler([], [], live=True)
        self._cameras = [
            CameraWatch(name, camera, self._submit, self._health)
            for name, camera in config.cameras.items()
        ]
        self._board = StatusBoard(config, self._health, self._cameras, self._wires)
        self._server = StatusServer(config.status, self._board, self._health)
        self._supervisor = Supervisor(self._health, self._cameras, self._wires)
        self._sinks: list[Sink] = [self._hub, self._board.see, Notices()]

    def _submit(self, frame: Frame) -> None:
        self._scheduler.submit(frame)

    def run(self, stop: Callable[[float], bool]) -> None:
        """Until `stop`, which waits for the time that it is given, says so."""
        sys.setswitchinterval(_SWITCH_S)
        for note in self._config.notes():
            log.info("%s", note)
        if not self._wires and not self._print_json:
            log.warning("The config has no outputs, so nothing is sent. Add [outputs.NAME].")
        with ExitStack() as stack:
            self._start(stack)
            try:
                self._watch(stop, stack)
                self._keeper.forgive()
            except HelmsightError as error:
                self._health.report("helmsight", "restarting", None, fault=True)
                raise type(error)(f"{error} Helmsight stops, to be restarted.") from error
            finally:
                systemd.notify("STOPPING=1")
                self._wind_down()

    def _start(self, stack: ExitStack) -> None:
        for name, wire in self._wires.items():
            if shortfall := line_budget(self._config, wire):
                log.warning("output %s: %s", name, shortfall)
            self._hub.listeners.append(stack.enter_context(wire))
        self._hub.listeners.append(self._board.hear)
        if self._print_json:
            self._hub.listeners.append(stack.enter_context(Printer()))
        stack.enter_context(self._server)
        if self._recorder:
            self._hub.listeners.append(self._recorder.hear)
            self._sinks.append(self._recorder.see)
            self._board.recording = self._recorder.counts
        for worker in self._workers():
            worker.thread.start()
        systemd.notify("READY=1")

    def _workers(self) -> list[Worker]:
        return [self._keeper, *self._cameras, *([self._recorder] if self._recorder else [])]

    def _watch(self, stop: Callable[[float], bool], stack: ExitStack) -> None:
        for tick in count():
            if stop(TICK_S):
                return
            if self._keeper.error:
                raise self._keeper.error
            if not self._scheduler.lanes and self._keeper.jobs:
                self._scheduler = stack.enter_context(
                    Scheduler(self._keeper.jobs, self._sinks, live=True)
                )
                self._board.lanes = self._scheduler.lanes
                self._health.clear("engines")
            self._supervisor.check(self._scheduler.lanes, monotonic_s())
            if tick % (_TICKS_A_SECOND // 2) == 0:
                systemd.notify("WATCHDOG=1")
            if tick % _TICKS_A_SECOND == 0:
                self._each_second(tick // _TICKS_A_SECOND)

    def _each_second(self, second: int) -> None:
        if not self._scheduler.lanes and second >= _SLOW_START_S:
            if second > _LONGEST_BUILD_S:
                raise EngineError("The engines have taken an hour to load.")
            self._health.report("engines", "loading", "Plans are being built.", fault=False)
        self._scheduler.balance()
        self._board.count_rates()
        sensors = {
            name: (self._wires[name].heard, output.drift_limit_deg)
            for name, output in self._config.outputs.items()
            if output.cross_check
        }
        self._hub.cross_check(sensors, monotonic_s())
        if second % _REMIND_S == 0:
            self._server.ensure_listening()
            for wire in self._wires.values():
                self._health.remind(wire)
            troubles = "; ".join(self._board.troubles()) or "All is well."
            systemd.notify(f"STATUS={' '.join(troubles.split())}")

    def _wind_down(self) -> None:
        """All at once and to one deadline, since any thread may be stuck."""
        lanes, deadline_s = self._scheduler.lanes, monotonic_s() + _STOP_S
        workers: list[Worker] = [*self._workers(), *lanes, *self._wires.values()]
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.thread.join(max(deadline_s - monotonic_s(), 0))
        for lane in lanes:
            counts = f"{lane.done} frames done, {lane.dropped + lane.shed} dropped"
            log.info("%s: %s, %d failed.", lane.job.subject, counts, lane.failed)
        for name, wire in self._wires.items():
            unsent = f"{wire.outbox.superseded} superseded, {wire.outbox.expired} too old"
            log.info("output %s: %d sent, %s, %d failures.", name, wire.sent, unsent, wire.failed)
