"""Recording from a thread of its own, so that the disk never holds up a result."""

import errno
import fcntl
import math
import os
import re
import shutil
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import cv2

from helmsight.black_box.notes import camera_topics, config_notes
from helmsight.black_box.segment import LIBRARY, Segment
from helmsight.config.vessel import Config, RecordingSettings
from helmsight.core.clock import Clock, Moment, Pacer
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame, as_jpeg
from helmsight.core.records.base import MapRecord, Record
from helmsight.core.samples import Remembered, Sample, Start
from helmsight.core.status import Status
from helmsight.core.threads import lower_priority
from helmsight.outputs.text import json_line
from helmsight.service.health import HealthBoard
from helmsight.tasks.job import Job

_MOST_FRAMES, _MOST_LINES = 6, 5000
_POLL_S, _FLUSH_S, _RETRY_S = 0.05, 0.4, 3.0
_NICENESS = 8
_SEGMENTS_IN_QUOTA = 8
_SPARE_BYTES = 200_000_000  # Of the disk, left for the log and for new engines.
_NAME = re.compile(r"helmsight-(\d{8})-[\dTZ]+\.mcap")


class Recorder:
    """Full queues drop, and count, the newest frames and the oldest other entries."""

    def __init__(
        self, config: Config, settings: RecordingSettings, health: HealthBoard, clock: Clock
    ) -> None:
        self.counts = Counter(frames=0, dropped=0)
        self.last_progress_s = clock.now_s()
        self.thread = threading.Thread(target=self._serve, name="recorder", daemon=True)
        self._settings, self._health, self._clock = settings, health, clock
        self._notes, self._topics = config_notes(config), camera_topics(config)
        self._cameras = {name: camera.geometry() for name, camera in config.cameras.items()}
        self._can_freeze = {x.camera for x in config.setups() if x.task.needs_new_pictures}
        self._frames: deque[tuple[Frame, MapRecord | None]] = deque()
        self._lines: deque[Record | Sample] = deque(maxlen=_MOST_LINES)
        self._remembered: dict[str, Remembered] = {}
        """The latest of each gauge. Every segment holds them, since it may be replayed alone."""
        self._pacers: dict[str, Pacer] = defaultdict(Pacer)
        self._newest_s: dict[str, float] = {}
        self._quota = settings.quota_mb * 1e6
        self._stop = threading.Event()
        self.on_sample(Start(time_s=clock.unix_s(), clock_s=clock.now_s()))

    def stop(self) -> None:
        self._stop.set()

    def on_results(self, records: Sequence[Record], _: Moment) -> None:
        for record in records:
            if not record.is_redundant:
                self._queue_line(
                    replace(record, map=None) if isinstance(record, MapRecord) else record
                )

    def on_sample(self, sample: Sample) -> None:
        if isinstance(sample, Remembered):
            self._remembered[sample.gauge] = sample
        else:
            self._queue_line(sample)

    def on_frame(self, job: Job, frame: Frame, records: Sequence[Record]) -> None:
        """Only frames that have records are recorded, and each once."""
        for record in records:
            if isinstance(record, MapRecord) and record.map is not None:
                self._queue_picture(frame, record)
        if frame.clock_s <= self._newest_s.get(frame.camera, -math.inf):
            return
        self._newest_s[frame.camera] = frame.clock_s
        if self._pacers[frame.camera].admits(frame.clock_s, 1 / self._settings.frame_hz):
            # The mark splits a topic into two channels, so it is made only where it matters.
            repeated = frame.repeated and frame.camera in self._can_freeze
            self._queue_picture(replace(frame, repeated=repeated), None)

    def _queue_line(self, entry: Record | Sample) -> None:
        if len(self._lines) == _MOST_LINES:
            self.counts["dropped"] += 1
        self._lines.append(entry)

    def _queue_picture(self, frame: Frame, mapped: MapRecord | None) -> None:
        if len(self._frames) < _MOST_FRAMES:
            self._frames.append((frame, mapped))
        else:
            self.counts["dropped"] += 1

    def _serve(self) -> None:
        lower_priority(_NICENESS)
        while not self._stop.is_set():
            self.last_progress_s = self._clock.now_s()
            try:
                with ExitStack() as stack:
                    self._fill(self._begin(stack))
            except Exception as error:
                self._health.report("recording", Status.FAILED, self._explained(error))
                self._stop.wait(_RETRY_S)

    def _explained(self, error: Exception) -> str:
        if not isinstance(error, OSError):
            return f"It failed with {error!r}. Check the system's clock, or report this."
        held = isinstance(error, BlockingIOError)
        cause = "another service records there" if held else error.strerror
        return f"Cannot write to {self._settings.folder}: {cause}. Check the disk."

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
        stamp = self._clock.utc_text("%Y%m%dT%H%M%SZ")
        segment = Segment(folder / f"helmsight-{number:08}-{stamp}.mcap", self._notes)
        stack.callback(segment.close)
        return segment

    def _segment_bytes(self) -> float:
        return min(self._quota / _SEGMENTS_IN_QUOTA, 500e6)

    def _fill(self, segment: Segment) -> None:
        now_s = self._clock.now_s
        started_s = flushed_s = now_s()
        written: dict[str, Remembered] = {}
        while now_s() - started_s < self._settings.segment_s:
            stopping = self._stop.wait(0 if self._frames else _POLL_S)
            self.last_progress_s = now_s()
            for _ in range(len(self._lines)):
                self._add_line(segment, self._lines.popleft())
            has_frame = bool(self._frames)  # Asked first, so that no frame precedes its memories.
            for gauge, sample in self._remembered.copy().items():
                if written.get(gauge) is not sample:
                    segment.add_sample(replace(sample, time_s=self._clock.unix_s()))
                    written[gauge] = sample
            if has_frame:
                self._add_picture(segment, *self._frames.popleft())
            full = segment.size > self._segment_bytes()
            if full or now_s() - flushed_s > _FLUSH_S:
                flushed_s = now_s()
                segment.flush()
                self._health.clear("recording")
            if full or (stopping and not self._frames):
                return

    def _add_line(self, segment: Segment, entry: Record | Sample) -> None:
        if isinstance(entry, Sample):
            segment.add_sample(entry)
        else:
            segment.add_result(json_line(entry), entry.time_s or self._clock.unix_s())

    def _add_picture(self, segment: Segment, frame: Frame, mapped: MapRecord | None) -> None:
        if mapped and mapped.map is not None:
            png = cv2.imencode(".png", mapped.map)[1]
            segment.add_map(self._topics[frame.camera], mapped.type, png, frame.time_s)
            return
        jpeg = as_jpeg(frame.image, self._settings.quality)
        lens = None
        with suppress(InputError):
            lens = self._cameras[frame.camera].lens(frame.picture.size, frame.pixel_aspect)
        segment.add_frame(self._topics[frame.camera], frame, jpeg, lens)
        self.counts["frames"] += 1


def _is_own(path: Path) -> bool:
    """By its header; or empty, as a power loss may leave one."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(128)
    return not head or LIBRARY.encode() in head
