"""Keeping the named gauges' memories across restarts, from a thread of its own."""

import logging
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from helmsight.config.vessel import Config
from helmsight.core.clock import Clock
from helmsight.core.errors import InputError
from helmsight.core.samples import Accepted, Remembered
from helmsight.core.status import Status
from helmsight.outputs.output import SampleSink
from helmsight.perception.panel.memory import GaugeMemory
from helmsight.perception.panel.memory_text import NewerMemoryError, memory_text, read_memory
from helmsight.service.health import HealthBoard
from helmsight.service.memory_files import MemoryFile
from helmsight.tasks.job import Job

log = logging.getLogger(__name__)

_POLL_S = 0.5
# The least time between two writes, to spare the flash. An older memory still finds its gauge.
_MOVED_S, _AGED_S, _RETRY_S = 60.0, 3600.0, 60.0
_SUBJECT = "gauge memory"


@dataclass
class _Kept:
    file: MemoryFile
    started_s: float
    memory: GaugeMemory | None = None
    """What the file holds."""
    written_s: float = -math.inf
    failed_s: float = -math.inf
    is_writable: bool = True
    trouble: str | None = None

    def is_due(self, newer: GaugeMemory, now_s: float, *, is_stopping: bool) -> bool:
        if not self.is_writable or now_s - self.failed_s < _RETRY_S:
            return False
        if self.memory is None or self.memory.lacks(newer):
            return True
        if self.memory.has_moved(newer):
            return is_stopping or now_s - self.written_s >= _MOVED_S
        return now_s - max(self.written_s, self.started_s) >= _AGED_S and self.memory.has_aged(
            newer
        )


class MemoryKeeper:
    """The jobs hear from it through samples, so a black box holds all that they were told."""

    def __init__(
        self, config: Config, folder: Path, send: SampleSink, health: HealthBoard, clock: Clock
    ) -> None:
        self.thread = threading.Thread(target=self._serve, name="memory", daemon=True)
        self._kept = {x: _Kept(MemoryFile(folder, config, x), clock.now_s()) for x in config.gauges}
        self._folder, self._send, self._health, self._clock = folder, send, health, clock
        self._jobs: Sequence[Job] = ()
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    def recall(self, jobs: Sequence[Job]) -> None:
        """Call this once the jobs hear samples, and before their first frames."""
        for kept in self._kept.values():
            self._load(kept)
            self._take_requests(kept)
        self._report()
        self._jobs = jobs

    def _serve(self) -> None:
        is_stopping = False
        while not is_stopping:
            is_stopping = self._stop.wait(_POLL_S)
            if self._jobs:
                self.poll(is_stopping=is_stopping)

    def poll(self, *, is_stopping: bool = False) -> None:
        for kept in self._kept.values():
            self._take_requests(kept)
        for job in self._jobs:
            for name, memory in job.memories().items():
                kept = self._kept[name]
                if kept.is_due(memory, self._clock.now_s(), is_stopping=is_stopping):
                    self._save(kept, memory)
        self._report()

    def _load(self, kept: _Kept) -> None:
        path, trusted = kept.file.path, "so its gauge is taken to be where the config says"
        try:
            if (text := kept.file.read()) is not None:
                kept.memory = read_memory(text)
                self._tell(kept, text)
        except OSError as error:
            kept.trouble = f"Cannot read {path}: {error.strerror}, {trusted}. Check the disk."
        except NewerMemoryError as error:
            kept.trouble, kept.is_writable = f"{path} {error}, {trusted}. Upgrade Helmsight.", False
        except InputError as error:
            kept.trouble = f"{path} {error}, {trusted}. Check its box."

    def _take_requests(self, kept: _Kept) -> None:
        file = kept.file
        for afresh in (False, True):
            if file.take_request(afresh=afresh):
                log.info("gauge %s: the instrument that is there now is accepted.", file.gauge)
                time_s, clock_s = self._clock.unix_s(), self._clock.now_s()
                self._send(
                    Accepted(
                        source=file.camera,
                        time_s=time_s,
                        clock_s=clock_s,
                        gauge=file.gauge,
                        afresh=afresh,
                    )
                )
                kept.is_writable = True
                self._save(kept, kept.memory.without_face() if kept.memory and not afresh else None)

    def _save(self, kept: _Kept, memory: GaugeMemory | None) -> None:
        text = memory_text(memory) if memory else None
        try:
            kept.file.write(text)
        except OSError as error:
            kept.failed_s = self._clock.now_s()
            kept.trouble = (
                f"Cannot write to {self._folder}: {error.strerror}, so a knock while Helmsight is "
                "stopped may go unnoticed. Check the disk, or give [memory] another folder."
            )
            return
        kept.memory, kept.written_s, kept.trouble = memory, self._clock.now_s(), None
        self._tell(kept, text)

    def _tell(self, kept: _Kept, text: str | None) -> None:
        file, time_s, clock_s = kept.file, self._clock.unix_s(), self._clock.now_s()
        self._send(
            Remembered(
                source=file.camera, time_s=time_s, clock_s=clock_s, gauge=file.gauge, text=text
            )
        )

    def _report(self) -> None:
        """The values go on, so it is no fault."""
        if trouble := next((x.trouble for x in self._kept.values() if x.trouble), None):
            self._health.report(_SUBJECT, Status.FAILED, trouble, fault=False)
        else:
            self._health.clear(_SUBJECT)
