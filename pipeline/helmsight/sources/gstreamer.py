"""Live cameras through GStreamer."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.clock import monotonic_s, unix_s
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.frames import Frame
from helmsight.sources.addresses import launch_line, source_file, without_passwords
from helmsight.sources.images import check_file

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


class GstCamera:
    """One run of a camera's pipeline, as a context manager. A `file://` source loops."""

    def __init__(self, name: str, source: str, latency_s: float = 0.0) -> None:
        self._gst, self._video, glib = gstreamer()
        self._name, self._latency_s = name, latency_s
        self._file = source_file(source)
        self._frames_this_lap = 0
        if self._file:
            check_file(self._file)
        try:
            self._pipeline = self._gst.parse_launch_full(
                f"{launch_line(source)} ! {_SINK}", None, self._gst.ParseFlags.FATAL_ERRORS
            )
        except glib.Error as error:
            raise InputError(
                f"GStreamer cannot build its pipeline: {without_passwords(error.message)}. "
                "Correct the source, or install the missing plugin."
            ) from error
        self._sink = self._pipeline.get_by_name("helmsight")

    def __enter__(self) -> "GstCamera":
        if (
            self._pipeline.set_state(self._gst.State.PLAYING)
            == self._gst.StateChangeReturn.NO_PREROLL
        ):
            self._sink.set_property("sync", False)  # A live source sets its own pace.
        return self

    def __exit__(self, *_: object) -> None:
        self._pipeline.set_state(self._gst.State.NULL)

    def read(self, timeout_s: float) -> Frame | None:
        """The newest frame, or None if none came in time. Raises once the source is lost."""
        self._drain_bus()
        sample = self._sink.try_pull_sample(int(timeout_s * self._gst.SECOND))
        if sample is None:
            if self._pipeline.get_state(0).state == self._gst.State.PLAYING and self._sink.is_eos():
                self._rewind()
            return None
        self._frames_this_lap += 1
        age_s = self._age_s(sample) + self._latency_s
        time_s, clock_s = unix_s() - age_s, monotonic_s() - age_s
        info = self._video.VideoInfo.new_from_caps(sample.get_caps())
        image = self._pixels(sample.get_buffer(), info)
        return Frame(self._name, image, time_s, clock_s, info.par_n / info.par_d)

    def _drain_bus(self) -> None:
        while message := self._pipeline.get_bus().pop():
            if message.type == self._gst.MessageType.ERROR:
                cause = " ".join(without_passwords(message.parse_error()[0].message).split())
                raise InputError(f"{cause.rstrip('.')}. Check the camera and its source.")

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
        return float(
            max(clock.get_time() - self._pipeline.get_base_time() - due, 0) / self._gst.SECOND
        )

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
