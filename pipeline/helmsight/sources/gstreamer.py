"""Live cameras through GStreamer."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from typing import Any

import cv2
import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.clock import SYSTEM_CLOCK, Clock
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.frames import Frame, unmirrored
from helmsight.core.pictures import BgrPicture
from helmsight.sources.addresses import HARDWARE_ELEMENTS, Source, without_passwords
from helmsight.sources.freshness import RemoteClock
from helmsight.sources.images import check_file

POLL_S = 0.1

# Only the newest frame is kept. `sync` makes files and test sources play at their own pace.
_SINK = (
    "videoconvert ! video/x-raw,format=BGRx "
    "! appsink name=helmsight max-buffers=1 drop=true enable-last-sample=false"
)


@cache
def gstreamer() -> tuple[Any, Any, Any]:
    """The initialised Gst, GstVideo and GLib modules."""
    try:
        import gi

        for namespace in ("Gst", "GstApp", "GstVideo"):
            gi.require_version(namespace, "1.0")
        from gi.repository import GLib, Gst, GstApp, GstVideo  # noqa: F401 - GstApp adds methods
    except (ImportError, ValueError) as error:
        raise ConfigError(
            f"Live cameras need GStreamer's Python bindings ({error}). "
            "Run deploy/bootstrap live, or install the extra `gstreamer`."
        ) from error
    Gst.init([])
    return Gst, GstVideo, GLib


def has_element(name: str) -> bool:
    return gstreamer()[0].ElementFactory.find(name) is not None


def open_camera(
    name: str,
    source: Source,
    latency_s: float,
    waiting: Callable[[float], bool],
    clock: Clock = SYSTEM_CLOCK,
) -> tuple["GstCamera", Frame]:
    """The first of the source's pipelines that delivers, and its first frame.

    `waiting` is given the seconds waited so far, and says whether to wait on.
    """
    lines = source.launch_lines(hardware=all(map(has_element, HARDWARE_ELEMENTS)))
    for line in lines:
        try:
            with ExitStack() as stack:
                camera = stack.enter_context(
                    closing(GstCamera(name, source, line, latency_s, clock))
                )
                camera.is_fallback, started_s = line != lines[0], clock.now_s()
                while waiting(clock.now_s() - started_s):
                    if frame := camera.read(POLL_S):
                        stack.pop_all()
                        return camera, frame
            break
        except _UnsuitableError:
            if line == lines[-1]:
                raise
    raise InputError("No frame arrives. Check the camera and its source.")


class _UnsuitableError(InputError):
    """The source is there, but this pipeline cannot take what it gives."""


class GstCamera:
    """One run of a camera's pipeline, which must be closed. A `file://` source loops."""

    def __init__(
        self,
        name: str,
        source: Source,
        line: str,
        latency_s: float = 0.0,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self._gst, self._video, glib = gstreamer()
        self._name, self._latency_s, self._clock = name, latency_s, clock
        self._file, self._mirror = source.file, source.mirror
        self._remote_clock = RemoteClock() if source.is_remote else None
        self._delivered = False
        self._frames_this_lap = 0
        if self._file:
            check_file(self._file)
        try:
            self._pipeline = self._gst.parse_launch_full(
                f"{line} ! {_SINK}", None, self._gst.ParseFlags.FATAL_ERRORS
            )
        except glib.Error as error:
            raise _UnsuitableError(
                f"GStreamer cannot build its pipeline: {without_passwords(error.message)}. "
                "Correct the source, or install the missing plugin."
            ) from error
        self._sink = self._pipeline.get_by_name("helmsight")
        self.is_fallback = False
        if (
            self._pipeline.set_state(self._gst.State.PAUSED)
            == self._gst.StateChangeReturn.NO_PREROLL
        ):
            self._sink.set_property("sync", False)  # A live source sets its own pace.
        self._pipeline.set_state(self._gst.State.PLAYING)

    def close(self) -> None:
        self._pipeline.set_state(self._gst.State.NULL)

    def read(self, timeout_s: float) -> Frame | None:
        """The newest frame, or None if none came in time. Raises once the source is lost."""
        self._drain_bus()
        sample = self._sink.try_pull_sample(int(timeout_s * self._gst.SECOND))
        if sample is None:
            if self._pipeline.get_state(0).state == self._gst.State.PLAYING and self._sink.is_eos():
                self._rewind()
            return None
        self._frames_this_lap, self._delivered = self._frames_this_lap + 1, True
        age_s = self._age_s(sample) + self._latency_s
        time_s, arrived_s = self._clock.unix_s() - age_s, self._clock.now_s()
        info = self._video.VideoInfo.new_from_caps(sample.get_caps())
        image = self._pixels(sample.get_buffer(), info)
        return Frame(
            self._name,
            BgrPicture(unmirrored(image) if self._mirror else image),
            time_s,
            arrived_s - age_s,
            info.par_n / info.par_d,
            arrived_s,
        )

    def _drain_bus(self) -> None:
        while message := self._pipeline.get_bus().pop():
            if message.type == self._gst.MessageType.ERROR:
                error = message.parse_error()[0]
                cause = " ".join(without_passwords(error.message).split())
                # A resource error is the device's or the network's, but for a mode that it lacks.
                absent = error.domain == "gst-resource-error-quark" and (
                    error.code != self._gst.ResourceError.SETTINGS
                )
                kind = InputError if absent or self._delivered else _UnsuitableError
                raise kind(f"{cause.rstrip('.')}. Check the camera and its source.")

    def _rewind(self) -> None:
        flags = self._gst.SeekFlags.FLUSH | self._gst.SeekFlags.KEY_UNIT
        looping = self._file and self._frames_this_lap > 1
        if not (looping and self._pipeline.seek_simple(self._gst.Format.TIME, flags, 0)):
            raise InputError("Its stream ended. Check the camera and its source.")
        self._frames_this_lap = 0

    def _age_s(self, sample: Any) -> float:
        """How long the frame has been in the pipeline."""
        clock = self._pipeline.get_clock()
        due = sample.get_segment().to_running_time(self._gst.Format.TIME, sample.get_buffer().pts)
        if clock is None or due == self._gst.CLOCK_TIME_NONE:
            return 0.0
        age_s = float((clock.get_time() - self._pipeline.get_base_time() - due) / self._gst.SECOND)
        if self._remote_clock:
            return self._remote_clock.age_s(age_s, self._clock.now_s())
        return max(age_s, 0)

    def _pixels(self, buffer: Any, info: Any) -> Image:
        layout = self._video.buffer_get_video_meta(buffer) or info
        mapped, memory = buffer.map(self._gst.MapFlags.READ)
        if not mapped:
            raise InputError("Its frames are not in main memory. End the source with a converter.")
        try:
            shape, strides = (info.height, info.width, 4), (layout.stride[0], 4, 1)
            padded = np.ndarray(shape, np.uint8, memory.data, layout.offset[0], strides)
            return cv2.cvtColor(padded, cv2.COLOR_BGRA2BGR)
        finally:
            buffer.unmap(memory)
