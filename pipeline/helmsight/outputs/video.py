"""Videos on disk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from helmsight.core.arrays import Image
from helmsight.core.errors import ConfigError, OutputError
from helmsight.core.paths import check_writable

_QUALITY = {"qmin": "3", "qmax": "3"}  # A fixed quantiser, fine enough for small lettering.


class VideoFileWriter:
    """MPEG-4 video at the size of its first frame."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in (".mp4", ".avi", ".mkv", ".mov"):
            raise ConfigError(f"Cannot write a video named {path}. End its name in .mp4.")
        check_writable(path)
        self._path, self._fps = path, Fraction(round(100 * min(max(fps, 1), 120)), 100)
        self._video: Any = None

    def write(self, image: Image) -> None:
        with self._failures():
            if self._video is None:
                # The codec needs even sizes.
                height, width = (max(side // 2 * 2, 16) for side in image.shape[:2])
                self._video, self._size = av.open(str(self._path.absolute()), "w"), (width, height)
                self._video.add_stream("mpeg4", self._fps, _QUALITY, width=width, height=height)
            if image.shape[1::-1] != self._size:
                image = cv2.resize(image, self._size)
            (stream,) = self._video.streams
            self._video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))

    def close(self) -> None:
        if self._video is not None:
            with self._failures():
                self._video.mux(self._video.streams[0].encode(None))
                self._video.close()
            self._video = None

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            if self._video is not None:
                with suppress(av.FFmpegError, OSError):
                    self._video.close()
                self._video = None
            raise OutputError(
                f"Cannot write {self._path}: {error.strerror}. Check the place and the disk."
            ) from error
