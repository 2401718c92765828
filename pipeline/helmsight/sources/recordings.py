"""Opening any recording; and image folders as recordings."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from helmsight.core.errors import InputError
from helmsight.core.frames import as_bgr
from helmsight.core.pictures import BgrPicture
from helmsight.sources.images import (
    check_file,
    in_order,
    list_images,
    read_pixels,
)
from helmsight.sources.recording import Decoded, Pending, Recording, Span, picture_of

log = logging.getLogger(__name__)


_BAG_SUFFIXES = (".bag", ".active", ".db3", ".mcap")
_BAG_HEADS = (b"#ROSBAG", b"\x89MCAP", b"SQLite format")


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
                from helmsight.sources.video import VideoFile  # FFmpeg is slow to import.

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


class ImageFolder(Recording):
    """Timed by `fps`, else by file names that are Unix times, else one picture a second."""

    def __init__(self, folder: Path, fps: float | None) -> None:
        self.path, self.files = folder, list_images(folder)
        self.streams = {"": len(self.files)}
        stamps = [stamp for path in self.files if (stamp := _unix_time_s(path.stem)) is not None]
        self._is_timed = fps is not None or len(stamps) == len(self.files)
        if fps is None and self._is_timed:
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
        self, cameras: Mapping[str, str], span: Span, enough_rows: float
    ) -> Iterator[Pending]:
        for path, time_s in zip(self.files, self._times_s, strict=True):
            if span.holds(time_s - self._times_s[0]):
                yield partial(self._photo, cameras[""], path, time_s)

    def _photo(self, camera: str, path: Path, time_s: float) -> Decoded | InputError:
        try:
            pixels = read_pixels(path)
        except InputError as error:
            return error
        if self._is_timed:
            return Decoded(camera, picture_of(pixels), time_s)
        return Decoded(camera, BgrPicture(as_bgr(pixels)), time_s, repeated=False)


def _unix_time_s(stem: str) -> float | None:
    """1403636579.76, or the same in whole milli-, micro- or nanoseconds."""
    match = re.fullmatch(r"(?:.*[^\d.])?([12]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))?", stem)
    return float(f"{match[1]}.{match[2] or match[3] or 0}") if match else None
