"""Opening any recording; and video files and image folders as recordings."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import cv2

from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.sources.images import (
    check_file,
    check_size,
    in_order,
    is_image_name,
    list_images,
    try_image,
)
from helmsight.sources.recording import ImuSink, Pending, Recording, Span, ready

log = logging.getLogger(__name__)


_BAG_SUFFIXES = (".bag", ".active", ".db3", ".mcap")
_BAG_HEADS = (b"#ROSBAG", b"\x89MCAP", b"SQLite format")
_SEEK_S = 10.0  # A later start is sought, where an earlier one is decoded up to.


def open_recording(path: Path, fps: float | None = None) -> Recording:
    """`fps` spaces the pictures of a folder."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if os.path.isdir(folder):
        files = in_order(
            p for p in folder.glob("[!.]*") if p.suffix in _BAG_SUFFIXES and p.is_file()
        )
        if not files and (packed := next(folder.glob("*.zstd"), None)):
            raise InputError(f"{packed} is compressed as a whole. Unpack it with `zstd -d` first.")
        if not files:
            return ImageFolder(folder, fps)
    else:
        check_file(path)
        with path.open("rb") as file:
            if path.suffix not in _BAG_SUFFIXES and not file.read(16).startswith(_BAG_HEADS):
                return VideoFile(path)
        files = [path]
    from helmsight.sources.bags.bag import open_bag  # Its libraries are slow to import.

    try:
        bag = open_bag(path, files)
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Check the path."
        ) from error
    bag.require_pictures()
    return bag


class VideoFile(Recording):
    def __init__(self, path: Path) -> None:
        if is_image_name(path):
            raise InputError(f"{path} is one photo. Use `sealine` or `gauge`, or give its folder.")
        self.path, self.files = path, [path]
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
                "Give a complete MP4, MOV, AVI or MKV file, a ROS bag, or a folder of images."
            )
        check_size(path, int(get(cv2.CAP_PROP_FRAME_WIDTH)), int(get(cv2.CAP_PROP_FRAME_HEIGHT)))
        self.streams = {"": max(int(get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None}
        self.fps = get(cv2.CAP_PROP_FPS) or 25.0
        wide, high = get(cv2.CAP_PROP_SAR_NUM), get(cv2.CAP_PROP_SAR_DEN)
        if get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            wide, high = high, wide
        self._pixel_aspect = wide / high if min(wide, high) > 0 else 1.0

    def pending(
        self, cameras: Mapping[str, str], span: Span, imu: ImuSink | None = None
    ) -> Iterator[Pending]:
        count, time_s = 0, 0.0
        try:
            if span.start_s > _SEEK_S and self.frame_count:
                self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (span.start_s - _SEEK_S / 2))
                count = int(self._capture.get(cv2.CAP_PROP_POS_FRAMES))
            while self._capture.grab():
                stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                # Raw streams, and the last frames of some AVI files, have no timestamp.
                time_s = stamp_s if stamp_s > 0 or count == 0 else time_s + 1 / self.fps
                count += 1
                if time_s > span.end_s + 1e-6:
                    return
                if span.holds(time_s) and (image := self._capture.retrieve()[1]) is not None:
                    yield ready(Frame(cameras[""], image, time_s, time_s, self._pixel_aspect))
        finally:
            self._capture.release()
        # The count is an estimate in some containers, so the duration must fall short too.
        expected = self.frame_count or 0
        if count == 0 or max(count, time_s * self.fps) < 0.98 * expected - 3:
            told = f"{self.path} is cut off or damaged: {count} of its {expected} frames"
            yield ready(InputError(f"{told}, over {time_s:.1f} s, could be read."))


class ImageFolder(Recording):
    """Timed by `fps`, else by file names that are Unix times, else one picture a second."""

    def __init__(self, folder: Path, fps: float | None) -> None:
        self.path, self.files = folder, list_images(folder)
        self.streams = {"": len(self.files)}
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

    def pending(
        self, cameras: Mapping[str, str], span: Span, imu: ImuSink | None = None
    ) -> Iterator[Pending]:
        for path, time_s in zip(self.files, self._times_s, strict=True):
            if span.holds(time_s - self._times_s[0]):
                yield partial(_photo, cameras[""], path, time_s)


def _photo(camera: str, path: Path, time_s: float) -> Frame | InputError:
    image = try_image(path)
    return image if isinstance(image, InputError) else Frame(camera, image, time_s, time_s)


def _unix_time_s(stem: str) -> float | None:
    """1403636579.76, or the same in whole milli-, micro- or nanoseconds."""
    match = re.fullmatch(r"(?:.*[^\d.])?([12]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))?", stem)
    return float(f"{match[1]}.{match[2] or match[3] or 0}") if match else None
