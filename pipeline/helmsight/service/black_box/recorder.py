"""Recording from a thread of its own, so that the disk never holds up a result."""

import errno
import fcntl
import os
import re
import shutil
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import cv2

from helmsight.core.clock import Moment, Pacer, monotonic_s, unix_s
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame, as_jpeg
from helmsight.core.results import Mapped, Result
from helmsight.core.threads import give_way
from helmsight.outputs.records import is_redundant, json_line
from helmsight.service.black_box.segment import LIBRARY, Segment
from helmsight.service.black_box.settings import camera_topics, config_notes
from helmsight.service.config import Config, RecordingConfig
from helmsight.service.health import HealthBoard

_MOST_FRAMES, _MOST_RESULTS = 6, 5000
_POLL_S, _FLUSH_S, _RETRY_S = 0.05, 0.4, 3.0
_NICENESS = 8
_SEGMENTS_IN_QUOTA = 8
_SPARE_BYTES = 200_000_000  # Of the disk, left for the log and for new engines.
_NAME = re.compile(r"helmsight-(\d{8})-[\dTZ]+\.mcap")


class Recorder:
    """When its queues are full, new frames and the oldest results are dropped, and counted."""

    def __init__(self, config: Config, settings: RecordingConfig, health: HealthBoard) -> None:
        self.counts = Counter(frames=0, dropped=0)
        self.thread = threading.Thread(target=self._serve, name="recorder", daemon=True)
        self._settings, self._health = settings, health
        self._notes, self._topics = config_notes(config), camera_topics(config)
        self._cameras = {name: camera.camera() for name, camera in config.cameras.items()}
        self._frames: deque[tuple[Frame, Mapped | None]] = deque()
        self._results: deque[Result] = deque(maxlen=_MOST_RESULTS)
        self._pacers: dict[str, Pacer] = defaultdict(Pacer)
        self._newest_s: dict[str, float] = {}
        self._quota = settings.quota_mb * 1e6
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    def hear(self, results: Sequence[Result], _: Moment) -> None:
        self.counts["dropped"] += max(len(self._results) + len(results) - _MOST_RESULTS, 0)
        self._results.extend(replace(x, map=None) if isinstance(x, Mapped) else x for x in results)

    def see(self, frame: Frame, results: Sequence[Result]) -> None:
        """Only frames that have results are recorded, and each once."""
        for result in results:
            if isinstance(result, Mapped) and result.map is not None:
                self._queue(frame, result)
        camera, frozen = frame.camera, any(result.status == "frozen" for result in results)
        if frozen or frame.clock_s <= self._newest_s.get(camera, 0):
            return
        self._newest_s[camera] = frame.clock_s
        if self._pacers[camera].admits(frame.clock_s, 1 / self._settings.frame_hz):
            self._queue(frame, None)

    def _queue(self, frame: Frame, mapped: Mapped | None) -> None:
        if len(self._frames) < _MOST_FRAMES:
            self._frames.append((frame, mapped))
        else:
            self.counts["dropped"] += 1

    def _serve(self) -> None:
        give_way(_NICENESS)
        while not self._stop.is_set():
            try:
                with ExitStack() as stack:
                    self._fill(self._begin(stack))
            except OSError as error:
                held = isinstance(error, BlockingIOError)
                cause = "another service records there" if held else error.strerror
                message = f"Cannot write to {self._settings.folder}: {cause}. Check the disk."
                self._health.report("recording", "failed", message)
                self._stop.wait(_RETRY_S)

    def _begin(self, stack: ExitStack) -> Segment:
        """Make room, by deleting only segments of this recorder's own, and start another."""
        folder = self._settings.folder
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        named = sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name))
        number = int(named[-1].name.split("-")[1]) + 1 if named else 1
        own = {path: path.stat().st_size for path in named if _is_own(path)}
        needed = 1.5 * self._segment_bytes()
        # Other files have filled the disk if all the segments together would not make room.
        if shutil.disk_usage(folder).free + sum(own.values()) < _SPARE_BYTES + needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        for path in list(own):
            roomy = shutil.disk_usage(folder).free > _SPARE_BYTES + needed
            if not roomy or sum(own.values()) + needed > self._quota:
                del own[path]
                path.unlink()
        # The number orders the segments, since a vessel's clock may start anywhere.
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(unix_s()))
        segment = Segment(folder / f"helmsight-{number:08}-{stamp}.mcap", self._notes)
        stack.callback(segment.close)
        return segment

    def _segment_bytes(self) -> float:
        return min(self._quota / _SEGMENTS_IN_QUOTA, 500e6)

    def _fill(self, segment: Segment) -> None:
        started_s = flushed_s = monotonic_s()
        stopping = False
        while not stopping and monotonic_s() - started_s < self._settings.segment_s:
            stopping = self._stop.wait(0 if self._frames else _POLL_S)
            while self._results:
                if not is_redundant(result := self._results.popleft()):
                    segment.add_result(json_line(result), result.time_s or unix_s())
            if self._frames:
                self._add_frame(segment, *self._frames.popleft())
            full = segment.size > self._segment_bytes()
            if full or monotonic_s() - flushed_s > _FLUSH_S:
                flushed_s = monotonic_s()
                segment.flush()
                self._health.clear("recording")
            if full:
                return

    def _add_frame(self, segment: Segment, frame: Frame, mapped: Mapped | None) -> None:
        if mapped and mapped.map is not None:
            png = cv2.imencode(".png", mapped.map)[1]
            segment.add_map(self._topics[frame.camera], mapped.type, png, frame.time_s)
            return
        jpeg = as_jpeg(frame.image, self._settings.quality)
        lens = None
        with suppress(InputError):
            size = frame.image.shape[1], len(frame.image)
            lens = self._cameras[frame.camera].lens(size, frame.pixel_aspect)
        segment.add_frame(self._topics[frame.camera], frame, jpeg, lens)
        self.counts["frames"] += 1


def _is_own(path: Path) -> bool:
    """By its header; or empty, as a power loss may leave one."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(128)
    return not head or LIBRARY.encode() in head
