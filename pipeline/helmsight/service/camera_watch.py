"""Keeping one camera's frames coming."""

import logging
import re
import threading
from collections.abc import Callable

from helmsight.core.clock import monotonic_s
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.outputs.outbox import ATTITUDE_MAX_AGE_S, GAUGE_MAX_AGE_S
from helmsight.service.config import CameraConfig
from helmsight.service.notices import Repeats
from helmsight.sources.gstreamer import GstCamera

log = logging.getLogger(__name__)

_POLL_S = 0.1
_SILENCE_S = 10.0
_RETRY_S = 1.0
_REPEAT_S = 60.0


class CameraWatch:
    """A thread that submits a camera's frames, and rebuilds its pipeline whenever it is lost."""

    def __init__(self, name: str, settings: CameraConfig, submit: Callable[[Frame], None]) -> None:
        self._name, self._settings, self._submit = name, settings, submit
        self._max_age_s = ATTITUDE_MAX_AGE_S if "sealine" in settings.tasks else GAUGE_MAX_AGE_S
        self._repeats = Repeats(_REPEAT_S)
        self._announce = True
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)

    def __enter__(self) -> "CameraWatch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(timeout=0.5)

    def _serve(self) -> None:
        while not self._stop.is_set():
            try:
                latency_s = self._settings.latency_ms / 1000
                with GstCamera(self._name, self._settings.source, latency_s) as camera:
                    self._pump(camera)
            except Exception as error:
                # GStreamer numbers its elements afresh for each pipeline.
                if self._repeats.is_news(re.sub(r"\d", "", str(error)), monotonic_s()):
                    log.error("Camera %r: %s", self._name, error)
                    self._announce = True
                self._stop.wait(_RETRY_S)

    def _pump(self, camera: GstCamera) -> None:
        fresh_s = monotonic_s()
        while not self._stop.is_set():
            frame = camera.read(_POLL_S)
            if frame:
                self._submit(frame)
                if self._announce:
                    self._announce = False
                    log.info("Camera %r delivers %dx%d.", self._name, *frame.image.shape[1::-1])
                if monotonic_s() - frame.clock_s < self._max_age_s:
                    fresh_s = monotonic_s()
            if monotonic_s() - fresh_s > _SILENCE_S:
                raise InputError(
                    f"No fresh frame for {_SILENCE_S:g} s. Check the camera, "
                    "and that this machine can decode it at its full rate."
                )
