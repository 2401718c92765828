"""Keeping one camera's frames coming."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import closing

from helmsight.config.camera import CameraSettings
from helmsight.core.clock import Clock
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.core.status import Status
from helmsight.service.health import HealthBoard
from helmsight.sources.gstreamer import POLL_S, GstCamera, open_camera
from helmsight.tasks.pipeline import Pipeline
from helmsight.tasks.table import TASKS

log = logging.getLogger(__name__)

_START_S = 12.0  # An IP camera may keep its first key frame back for several seconds.
# A camera is stale, and then lost, after the longer of a time and a number of its frames.
_STALE_S, _STALE_FRAMES = 0.4, 3
_LOST_S, _LOST_FRAMES = 1.5, 6
_FIRST_RETRY_S, _LAST_RETRY_S = 0.2, 1.5
_STEADY_S = 5.0


class CameraWatch:
    """A thread that submits a camera's fresh frames, and rebuilds its pipeline when it is lost."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        pipeline: Pipeline,
        submit: Callable[[Frame], None],
        health: HealthBoard,
        clock: Clock,
    ) -> None:
        self.name, self.subject = name, f"camera {name}"
        self.frames = self.late = self.rebuilds = 0
        self.newest: Frame | None = None
        self.thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self.last_progress_s = clock.now_s()
        """When the thread last showed that GStreamer has not blocked it."""
        self._settings, self._submit, self._health = settings, submit, health
        self._pipeline, self._clock = pipeline, clock
        self._needs_new_pictures = any(TASKS[task].needs_new_pictures for task in settings.tasks)
        self._max_age_s = settings.max_age_s()
        self._interval_s = 0.0
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    def is_stale(self, now_s: float) -> bool:
        newest, patience_s = self.newest, max(_STALE_S, _STALE_FRAMES * self._interval_s)
        return newest is None or now_s - newest.moment.arrived_s > patience_s

    def _serve(self) -> None:
        source, retry_s = self._settings.camera_source(), _FIRST_RETRY_S
        latency_s = self._settings.latency_ms / 1000
        while not self._stop.is_set():
            started_s = self._clock.now_s()
            try:
                camera, frame = open_camera(
                    self.name, source, latency_s, self._waiting, self._clock
                )
                with closing(camera):
                    self._pump(camera, frame)
            except Exception as error:
                # GStreamer numbers its elements afresh for each pipeline.
                cause = re.sub(r"\b([a-z_]{4,})\d+\b(?![./])", r"\1", str(error))
                if not self._stop.is_set():
                    self._health.report(self.subject, Status.LOST, cause)
            self.rebuilds, self.last_progress_s = self.rebuilds + 1, self._clock.now_s()
            steady = self.newest and self.newest.clock_s - started_s > _STEADY_S
            retry_s = _FIRST_RETRY_S if steady else min(1.5 * retry_s, _LAST_RETRY_S)
            self._stop.wait(retry_s)

    def _waiting(self, waited_s: float) -> bool:
        self.last_progress_s = self._clock.now_s()
        if waited_s > 2 * _LOST_S and self.newest is None:
            self._health.report(self.subject, Status.LOST, "No frame has arrived yet.")
        return waited_s < _START_S and not self._stop.is_set()

    def _pump(self, camera: GstCamera, frame: Frame | None) -> None:
        fresh_s, count = self._clock.now_s(), 0
        while not self._stop.is_set():
            self.last_progress_s = now_s = self._clock.now_s()
            if frame and now_s - frame.clock_s > self._max_age_s:
                self.late += 1
            elif frame:
                if count:
                    self._interval_s += (now_s - fresh_s - self._interval_s) / min(count, 8)
                fresh_s, count = now_s, count + 1
                self._accept(frame, fallback=camera.is_fallback)
            lost_s = max(_LOST_S, _LOST_FRAMES * self._interval_s) if count > 1 else _START_S
            if now_s - fresh_s > lost_s:
                raise InputError(
                    "No fresh frame arrives. Check the camera, "
                    "and that this machine can decode it at its full rate."
                )
            frame = camera.read(POLL_S)

    def _accept(self, frame: Frame, *, fallback: bool) -> None:
        frame = self._pipeline.admit(frame)
        before, self.newest = self.newest, frame
        self.frames += 1
        self._submit(frame)
        if before is None or before.picture.size != frame.picture.size:
            how = ", by a fallback pipeline" if fallback else ""
            log.info("%s delivers %dx%d%s.", self.subject, *frame.picture.size, how)
        if not self._pipeline.is_frozen(self.name):
            self._health.clear(self.subject)
        elif self._needs_new_pictures:
            message = "It repeats one picture, so it gives no attitude. Restart the camera."
            self._health.report(self.subject, Status.FROZEN, message)
        else:
            message = "Its picture does not change at all. That is fair if the panel is still."
            self._health.report(self.subject, Status.UNCHANGING, message, fault=False)
