"""The service: cameras in, messages out, until told to stop."""

import logging
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from helmsight.config.vessel import Config
from helmsight.core.clock import SYSTEM_CLOCK, Clock
from helmsight.core.errors import EngineError, HelmsightError
from helmsight.core.frames import Frame
from helmsight.core.status import Status
from helmsight.engines.loader import EngineOptions
from helmsight.outputs.message_log import MessageLog
from helmsight.outputs.printer import Printer
from helmsight.service import systemd
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.engine_keeper import EngineKeeper
from helmsight.service.hub import Hub
from helmsight.service.memory_keeper import MemoryKeeper
from helmsight.service.outage import AttitudeOutage
from helmsight.service.scheduler import Scheduler, Sink
from helmsight.service.status.board import StatusBoard
from helmsight.service.status.server import StatusServer
from helmsight.service.supervisor import TICK_S, Supervisor
from helmsight.sources.gstreamer import gstreamer
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline

if TYPE_CHECKING:
    from helmsight.service.recorder import Recorder

log = logging.getLogger(__name__)

_TICKS_A_SECOND = round(1 / TICK_S)
_REMIND_S = 5
_SLOW_START_S, _LONGEST_BUILD_S = 3, 3600
_STOP_S = 1.0
# How long a busy thread may keep Python's lock from one that wants it. The default is 5 ms.
_SWITCH_S = 0.0003


class Worker(Protocol):
    thread: threading.Thread

    def stop(self) -> None: ...


class Service:
    def __init__(
        self,
        config: Config,
        options: EngineOptions,
        memory_folder: Path,
        *,
        print_json: bool = False,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        gstreamer()
        self._config, self._clock = config, clock
        setups, self._notes = config.setups(), config.notes()
        pipeline = Pipeline(setups, config.drift_limits_deg())
        self._hub = Hub(pipeline, clock)
        self._health = health = self._hub.health
        self._outputs = config.make_outputs(clock) | ({"--json": Printer()} if print_json else {})
        options = replace(options, store=options.store or config.engines.store)
        self._keeper = EngineKeeper(options, setups, health, clock)
        self._memory = MemoryKeeper(config, memory_folder, self._hub.on_sample, health, clock)
        self._scheduler = Scheduler([], [])
        self._cameras = [
            CameraWatch(name, camera, pipeline, self._submit, health, clock)
            for name, camera in config.cameras.items()
        ]
        self._board = StatusBoard(self._notes, health, self._cameras, self._outputs, clock)
        self._server = StatusServer(config.status, self._board, health)
        self._hub.listeners += [output.publish for output in self._outputs.values()]
        self._hub.listeners += [self._board.latest.on_results, AttitudeOutage(health).on_results]
        messages = MessageLog()
        self._sinks: list[Sink] = [
            self._hub.on_results,
            self._board.latest.on_frame,
            lambda _, frame, records: messages.on_frame(frame, records),
        ]
        self._recorder = self._make_recorder()
        self._supervisor = Supervisor(health, self._cameras, self._outputs, self._recorder)

    def _make_recorder(self) -> "Recorder | None":
        if self._config.recording is None:
            return None
        # The ROS libraries would add to the start and the memory of every service.
        from helmsight.service.recorder import Recorder

        recorder = Recorder(self._config, self._config.recording, self._health, self._clock)
        self._hub.listeners.append(recorder.on_results)
        self._hub.sample_listeners.append(recorder.on_sample)
        self._sinks.append(recorder.on_frame)
        self._board.recording = recorder.counts
        return recorder

    def _submit(self, frame: Frame) -> None:
        self._scheduler.submit(frame)

    def run(self, stop: Callable[[float], bool]) -> None:
        """Until `stop`, which waits for the time that it is given, says so."""
        sys.setswitchinterval(_SWITCH_S)
        self._start()
        try:
            self._watch(stop)
            self._keeper.mark_clean_stop()
        except HelmsightError as error:
            self._health.report("helmsight", Status.RESTARTING, None, fault=True)
            raise type(error)(f"{error} Helmsight stops, to be restarted.") from error
        finally:
            systemd.notify("STOPPING=1")
            self._wind_down()

    def _start(self) -> None:
        for note in self._notes:
            log.info("%s", note)
        if not self._outputs:
            log.warning("The config has no outputs, so nothing is sent. Add [outputs.NAME].")
        for name, output in self._outputs.items():
            if output.shortfall:
                log.warning("output %s: %s", name, output.shortfall)
            output.start(self._hub.on_sample)
        self._server.ensure_listening()
        for worker in self._workers():
            worker.thread.start()
        systemd.notify("READY=1")

    def _workers(self) -> list[Worker]:
        return [self._keeper, self._memory, *self._cameras, *filter(None, [self._recorder])]

    def _watch(self, stop: Callable[[float], bool]) -> None:
        for tick in count():
            if stop(TICK_S):
                return
            if self._keeper.error:
                raise self._keeper.error
            if not self._scheduler.lanes and self._keeper.jobs:
                self._start_jobs(self._keeper.jobs)
            if self._scheduler.lanes:
                self._hub.tick()
            self._supervisor.check(self._scheduler.lanes, self._clock.now_s())
            if tick % (_TICKS_A_SECOND // 2) == 0:
                systemd.notify("WATCHDOG=1")
            if tick % _TICKS_A_SECOND == 0:
                self._each_second(tick // _TICKS_A_SECOND)

    def _start_jobs(self, jobs: Sequence[Job]) -> None:
        self._hub.sample_listeners += [job.on_sample for job in jobs]
        self._memory.recall(jobs)
        self._scheduler = Scheduler(jobs, self._sinks)
        self._scheduler.start()
        self._board.lanes = self._scheduler.lanes
        self._health.clear("engines")

    def _each_second(self, second: int) -> None:
        if not self._scheduler.lanes and second >= _SLOW_START_S:
            if second > _LONGEST_BUILD_S:
                raise EngineError("The engines have taken an hour to load.")
            self._health.report("engines", Status.LOADING, "Plans are being built.", fault=False)
        self._scheduler.balance()
        self._board.each_second()
        if second % _REMIND_S == 0:
            self._server.ensure_listening()
            for name in self._config.outputs:
                self._health.remind(self._outputs[name].publish)
            troubles = "; ".join(self._health.troubles()) or "All is well."
            systemd.notify(f"STATUS={' '.join(troubles.split())}")

    def _wind_down(self) -> None:
        """All at once and to one deadline, since any thread may be stuck."""
        lanes, deadline_s = self._scheduler.lanes, self._clock.now_s() + _STOP_S
        workers: list[Worker] = [*self._workers(), *lanes]
        outputs = list(self._outputs.values())
        for stop in [*(x.stop for x in workers), *(x.stop for x in outputs), self._server.stop]:
            stop()
        for join in [*(x.join for x in outputs), *(x.thread.join for x in workers)]:
            join(max(deadline_s - self._clock.now_s(), 0))
        for lane in lanes:
            counts = f"{lane.done} frames done, {lane.dropped + lane.shed} dropped"
            log.info("%s: %s, %d failed.", lane.job.setup.subject, counts, lane.failed)
        for name, output in self._outputs.items():
            x = output.counters()
            log.info(
                "output %s: %d sent, %d dropped, %d failures.", name, x.sent, x.dropped, x.failed
            )
