"""Annotated pictures and videos on disk."""

import os
from pathlib import Path
from typing import Any

import cv2

from helmsight.core.arrays import Image
from helmsight.core.errors import ConfigError, OutputError
from helmsight.core.frames import as_jpeg, shrunk
from helmsight.core.paths import check_writable


def write_picture(path: Path, image: Image) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


def jpeg(image: Image, longest_px: int) -> bytes:
    """For a page."""
    small = shrunk(image, min(longest_px / max(image.shape), 1))
    return as_jpeg(small, 80).tobytes()


class VideoFileWriter:
    """MPEG-4 video at the size of its first frame."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in (".mp4", ".avi", ".mkv", ".mov"):
            raise ConfigError(f"Cannot write a video named {path}. End its name in .mp4.")
        check_writable(path)
        # FFmpeg and OpenCV would print lines of their own about a full disk.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._path, self._fps = path, round(min(max(fps, 1), 120), 2)
        self._writer: cv2.VideoWriter | None = None
        self._name: Any = os.fsencode(path.absolute())  # OpenCV crashes on text that is not UTF-8.
        self._size, self._count = (0, 0), 0

    def write(self, image: Image) -> None:
        if self._writer is None:
            # The codec needs even sizes.
            self._size = (max(image.shape[1] // 2 * 2, 16), max(image.shape[0] // 2 * 2, 16))
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(self._name, codec, self._fps, self._size)
        if not self._writer.isOpened():
            raise OutputError(f"Cannot write {self._path}. Choose another place.")
        self._writer.write(
            image if image.shape[1::-1] == self._size else cv2.resize(image, self._size)
        )
        self._count += 1

    def close(self) -> None:
        if self._writer is None or not self._writer.isOpened():
            return
        self._writer.release()
        # The writer does not report a full disk.
        if cv2.VideoCapture(self._name).get(cv2.CAP_PROP_FRAME_COUNT) < self._count - 1:
            raise OutputError(f"{self._path} could not be written whole. Check the disk's space.")
