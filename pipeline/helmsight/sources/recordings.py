"""Video files and image folders, as frames with the recording's own timestamps."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import cv2

from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.sources.images import check_file, check_size, is_image_name, list_images, read_image

log = logging.getLogger(__name__)


class Recording(Protocol):
    files: list[Path]
    frame_count: int | None
    fps: float

    def frames(self, camera: str) -> Iterator[Frame | InputError]:
        """Each frame in turn, with an error in the place of whatever cannot be read."""


def open_recording(path: Path, fps: float | None = None) -> Recording:
    """`fps` spaces the pictures of a folder."""
    return ImageFolder(path, fps) if os.path.isdir(path) else VideoFile(path)


class VideoFile:
    def __init__(self, path: Path) -> None:
        check_file(path)
        if is_image_name(path):
            raise InputError(f"{path} is one photo. Use `sealine` or `gauge`, or give its folder.")
        self.files = [path]
        # FFmpeg and OpenCV would print lines of their own about a bad file.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._capture = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        get = self._capture.get
        # FFmpeg offers to play any text file as ANSI art.
        is_text = get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
        if not self._capture.isOpened() or is_text:
            raise InputError(
                f"{path} is not a video, or is cut off before its index. "
                "Give a complete MP4, MOV, AVI or MKV file, or a folder of images."
            )
        check_size(path, int(get(cv2.CAP_PROP_FRAME_WIDTH)), int(get(cv2.CAP_PROP_FRAME_HEIGHT)))
        self.frame_count: int | None = max(int(get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        self.fps: float = get(cv2.CAP_PROP_FPS) or 25.0
        wide, high = get(cv2.CAP_PROP_SAR_NUM), get(cv2.CAP_PROP_SAR_DEN)
        if get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            wide, high = high, wide
        self._pixel_aspect = wide / high if min(wide, high) > 0 else 1.0

    def frames(self, camera: str) -> Iterator[Frame | InputError]:
        count, time_s = 0, 0.0
        try:
            while (image := self._capture.read()[1]) is not None:
                stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                # Raw streams, and the last frames of some AVI files, have no timestamp.
                time_s = stamp_s if stamp_s > 0 or count == 0 else time_s + 1 / self.fps
                count += 1
                yield Frame(camera, image, time_s, time_s, self._pixel_aspect)
        finally:
            self._capture.release()
        # The count is an estimate in some containers, so the duration must fall short too.
        expected = self.frame_count or 0
        if count == 0 or max(count, time_s * self.fps) < 0.98 * expected - 3:
            yield InputError(
                f"{self.files[0]} is cut off or damaged: {count} of its {expected} frames "
                "could be read. Copy it again for the rest."
            )


class ImageFolder:
    """Timed by `fps`, else by file names that are Unix times, else one picture a second."""

    def __init__(self, folder: Path, fps: float | None) -> None:
        self.files = list_images(folder)
        self.frame_count: int | None = len(self.files)
        stamps = [stamp for path in self.files if (stamp := _unix_time_s(path.stem)) is not None]
        if fps is None and len(stamps) == len(self.files):
            self._times_s = sorted(stamps)
            self.files.sort(key=lambda path: _unix_time_s(path.stem) or 0)
        else:
            if fps is None:
                log.info(
                    "%s has no timestamps, so each picture stands alone. Give --fps to track.",
                    folder,
                )
            self._times_s = [index / (fps or 1) for index in range(len(self.files))]
        duration_s = self._times_s[-1] - self._times_s[0]
        self.fps = (len(self.files) - 1) / duration_s if duration_s else 1.0

    def frames(self, camera: str) -> Iterator[Frame | InputError]:
        for path, time_s in zip(self.files, self._times_s, strict=True):
            try:
                yield Frame(camera, read_image(path), time_s, time_s)
            except InputError as error:
                yield error


def _unix_time_s(stem: str) -> float | None:
    """1403636579.76, or the same in whole milli-, micro- or nanoseconds."""
    match = re.fullmatch(r"(?:.*[^\d.])?([12]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))?", stem)
    return float(f"{match[1]}.{match[2] or match[3] or 0}") if match else None
