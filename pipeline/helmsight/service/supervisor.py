"""Watching the service's own threads."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from helmsight.core.errors import EngineError, HelmsightError
from helmsight.core.status import Status
from helmsight.outputs.output import Output
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.health import HealthBoard
from helmsight.service.scheduler import Lane

if TYPE_CHECKING:
    from helmsight.service.recorder import Recorder

TICK_S = 0.1

# Counted in ticks, so that a pause of the whole machine is not taken for a hang.
_HUNG_TICKS = {0: 40}  # By rank: the first has little to do for a frame.
_LOWER_HUNG_TICKS = 200
_STUCK_CAMERA_TICKS = 600
_STUCK_RECORDER_TICKS = 100


class WorkerError(HelmsightError):
    """A thread has hung or died. Only a new process cures that."""


class Supervisor:
    def __init__(
        self,
        health: HealthBoard,
        cameras: Sequence[CameraWatch],
        outputs: Mapping[str, Output],
        recorder: "Recorder | None" = None,
    ) -> None:
        self._health, self._cameras, self._outputs = health, cameras, outputs
        self._recorder = recorder
        self._unchanged: dict[object, tuple[object, int]] = {}
        self._stale: set[str] = {camera.name for camera in cameras}

    def _ticks_on(self, worker: object, mark: object) -> int:
        """For how many ticks a worker's mark of progress has stood still."""
        before, ticks = self._unchanged.get(worker, (None, 0))
        self._unchanged[worker] = mark, ticks + 1 if mark is not None and mark == before else 0
        return self._unchanged[worker][1]

    def check(self, lanes: Sequence[Lane], now_s: float) -> None:
        """Call this every tick. Raises if the process must be restarted."""
        for lane in lanes:
            self._check_lane(lane)
        for camera in self._cameras:
            self._check_camera(camera, now_s)
        for name, output in self._outputs.items():
            if not output.is_alive():
                raise WorkerError(f"The writer of output {name} has died.")
            if output.fault:
                self._health.report(f"output {name}", Status.FAILED, output.fault)
            else:
                self._health.clear(f"output {name}")
        if self._recorder:
            self._check_recorder(self._recorder)

    def _check_recorder(self, recorder: "Recorder") -> None:
        """The values matter more than their recording, so its trouble restarts nothing."""
        stuck = self._ticks_on(recorder, recorder.last_progress_s) > _STUCK_RECORDER_TICKS
        if stuck or not recorder.thread.is_alive():
            message = "Nothing has been written for a while. Check the disk."
            self._health.report("recording", Status.FAILED, message)

    def _check_lane(self, lane: Lane) -> None:
        subject, error = lane.job.setup.subject, lane.error
        ticks = self._ticks_on(lane, lane.working_on and lane.done + lane.failed)
        limit = _HUNG_TICKS.get(lane.rank, _LOWER_HUNG_TICKS)
        if not lane.thread.is_alive() or ticks > limit:
            raise WorkerError(f"The task {subject} has hung.")
        if isinstance(error, EngineError):
            raise error
        if error:
            self._health.report(
                subject, Status.FAILED, f"It failed with {error!r}. Please report this."
            )
        else:
            self._health.clear(subject)

    def _check_camera(self, camera: CameraWatch, now_s: float) -> None:
        stuck = self._ticks_on(camera, camera.last_progress_s) > _STUCK_CAMERA_TICKS
        if stuck or not camera.thread.is_alive():
            raise WorkerError(f"GStreamer has hung on {camera.subject}.")
        if not camera.is_stale(now_s):
            self._stale.discard(camera.name)
        elif camera.name not in self._stale:
            self._stale.add(camera.name)
            for output in self._outputs.values():
                output.withdraw(camera.name)
            self._health.report(
                camera.subject, Status.LOST, "Its frames have stopped, or come late."
            )
