"""One MCAP file of ROS 2 messages."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import CompressionType, Writer

from helmsight.black_box.notes import image_topic
from helmsight.calibration.lens import Lens
from helmsight.calibration.lens_file import ros_table
from helmsight.core.arrays import Array
from helmsight.core.frames import Frame
from helmsight.core.samples import Sample
from helmsight.sources.bags.messages import CAMERA_INFO, COMPRESSED, typestore
from helmsight.sources.bags.samples import RECORDED_TOPIC, sample_text

LIBRARY = "helmsight black box"
RESULTS_TOPIC = "/helmsight/results"
_CHUNK_BYTES = 1 << 26  # Never reached: each flush ends a chunk.
_LAST_STAMP_S = 2**31 - 1
_STRING = "std_msgs/msg/String"


@cache
def _definition(kind: str) -> bytes:
    return typestore("cdr").generate_msgdef(kind, ros_version=2)[0].encode()


def _message(kind: str, *fields: Any) -> Any:
    return typestore("cdr").types[kind](*fields)


def _header(namespace: str, time_s: float) -> Any:
    """A stamp's seconds run out in 2038. It is then left at zero, and the log's time serves."""
    parts = divmod(round(time_s * 1e9), 10**9) if time_s < _LAST_STAMP_S else (0, 0)
    stamp = _message("builtin_interfaces/msg/Time", *parts)
    return _message("std_msgs/msg/Header", stamp, namespace.strip("/"))


class Segment:
    def __init__(self, path: Path, notes: Mapping[str, str]) -> None:
        self.path = path
        self._file = path.open("xb")
        # JPEG shrinks no further, and a plain chunk can be read right up to a cut.
        self._writer: Any = Writer(self._file, _CHUNK_BYTES, CompressionType.NONE)
        self._writer.start("ros2", LIBRARY)
        self._writer.add_metadata("helmsight", dict(notes))
        self._unflushed = 0
        self._schemas: dict[str, int] = {}
        self._channels: dict[tuple[str, ...], int] = {}

    @property
    def size(self) -> int:
        return self._file.tell() + self._unflushed

    def _write(self, topic: str, message: Any, time_s: float, **notes: str) -> None:
        """A topic has a channel for each set of `notes`."""
        kind = message.__msgtype__
        if kind not in self._schemas:
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", _definition(kind))
        key = topic, *map("=".join, notes.items())
        if key not in self._channels:
            notes = {"offered_qos_profiles": "", **notes}
            self._channels[key] = self._writer.register_channel(
                topic, "cdr", self._schemas[kind], notes
            )
        data, time_ns = bytes(typestore("cdr").serialize_cdr(message, kind)), round(time_s * 1e9)
        self._writer.add_message(self._channels[key], time_ns, data, time_ns)
        self._unflushed += len(data)

    def add_result(self, line: str, time_s: float) -> None:
        self._write(RESULTS_TOPIC, _message(_STRING, line), time_s)

    def add_sample(self, sample: Sample) -> None:
        self._write(RECORDED_TOPIC, _message(_STRING, sample_text(sample)), sample.time_s)

    def add_map(self, namespace: str, task: str, png: Array, time_s: float) -> None:
        picture = _message(COMPRESSED, _header(namespace, time_s), "png", png.ravel())
        self._write(f"{namespace}/{task}/compressed", picture, time_s)

    def add_frame(self, namespace: str, frame: Frame, jpeg: Array, lens: Lens | None) -> None:
        header = _header(namespace, frame.time_s)
        picture = _message(COMPRESSED, header, "jpeg", jpeg.ravel())
        notes = {"pixel_aspect": str(frame.pixel_aspect)} if frame.pixel_aspect != 1 else {}
        notes |= {"repeated": "1"} if frame.repeated else {}
        self._write(image_topic(namespace), picture, frame.time_s, **notes)
        if lens:
            table = ros_table(lens, "")
            names = ("distortion_coefficients", "camera_matrix", "rectification_matrix")
            matrices = [np.array(table[name]["data"]) for name in (*names, "projection_matrix")]
            whole = _message("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
            fields = (*lens.size[::-1], table["distortion_model"], *matrices, 0, 0, whole)
            self._write(
                f"{namespace}/camera_info", _message(CAMERA_INFO, header, *fields), frame.time_s
            )

    def flush(self) -> None:
        """After this, neither a kill nor a power loss takes what has been added."""
        self._writer.flush()
        self._unflushed = 0
        os.fdatasync(self._file)

    def close(self) -> None:
        with self._file:
            self._writer.finish()
            self.flush()
