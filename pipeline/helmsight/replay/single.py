"""`helmsight replay` of one recording: records, sentences, a video and a report out."""

import math
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from helmsight.core.arrays import Image
from helmsight.core.errors import ConfigError
from helmsight.core.frames import Frame
from helmsight.core.paths import check_writable, refuse_overwriting
from helmsight.core.records.base import Record
from helmsight.core.samples import Remembered, Start
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.csv_rows import CsvRows
from helmsight.outputs.output import OutputSettings
from helmsight.outputs.overlay import annotated, side_by_side
from helmsight.outputs.text import as_fields, json_text, text_line
from helmsight.replay.driver import Driver, Step
from helmsight.replay.plan import Choice, Plan, plan
from helmsight.replay.port import speaking
from helmsight.replay.report.log import VoyageLog
from helmsight.replay.report.page import write_report
from helmsight.sources.recording import Decoding, Event, Recording, Span
from helmsight.sources.recordings import open_recording
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline, record_types


@dataclass(frozen=True)
class ReplayRequest:
    recording: Path
    choice: Choice
    engines: EngineOptions
    span: Span
    fps: float | None = None
    realtime: bool = False
    serial: OutputSettings | None = None
    video: Path | None = None
    report: Path | None = None
    as_json: bool = False
    is_one_of_many: bool = False


def replay_recording(request: ReplayRequest, out: IO[str] | None, table: IO[str] | None) -> bool:
    """Writes lines to `out` and rows to `table`. Returns whether all of it could be used."""
    recording, config = open_recording(request.recording, request.fps), request.choice.config
    refuse_overwriting(filter(None, [request.video, request.report]), recording.files)
    if request.report:
        check_writable(request.report)
    with ExitStack() as stack:
        port = None
        if request.serial:
            port = stack.enter_context(
                speaking(request.serial, config.channels() if config else [])
            )
        driver = Driver(port, realtime=request.realtime)
        writers = _Writers(request, recording, out, table, stack)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        engines = stack.enter_context(EngineSet(request.engines))
        for part in recording.parts():
            planned = plan(part, request.choice, scratch)
            writers.begin(part, planned.cameras)
            decoding = _decoding(planned, is_drawn=request.video is not None)
            with closing(part.read(planned.cameras, request.span, decoding)) as events:
                for run in _runs(x for x in events if not _is_mirrored_memory(x, planned)):
                    jobs = [Job(setup, engines.open) for setup in planned.setups]
                    pipeline = Pipeline(planned.setups, planned.drift_limits_deg)
                    for step in driver.run(run, pipeline, jobs):
                        writers.write(step)
        if not writers.frames and not driver.problems():
            raise ConfigError(f"{request.recording} has no frame between --start and --end.")
        if request.report and writers.log:
            title = f"Helmsight: {request.recording.name}"
            write_report(request.report, title, writers.log, driver.problems())
    return not driver.problems()


def _is_mirrored_memory(event: Event, planned: Plan) -> bool:
    """It is of the pictures as they were recorded, and not as they are replayed."""
    return isinstance(event, Remembered) and event.source in planned.mirrored


def _runs(events: Iterable[Event]) -> Iterator[Iterator[Event]]:
    """The events from each start of the service to the next."""
    starts = 0

    def number(event: Event) -> int:
        nonlocal starts
        starts += isinstance(event, Start)
        return starts

    return (run for _, run in groupby(events, number))


def _decoding(planned: Plan, *, is_drawn: bool) -> Decoding:
    """A task that samples its pictures sees the same ones, whatever else is asked for."""
    rows = [setup.task.enough_rows for setup in planned.setups]
    enough_rows = max(filter(math.isfinite, rows), default=math.inf)
    return Decoding(enough_rows, whole=is_drawn or math.inf in rows, mirrored=planned.mirrored)


class _Writers:
    def __init__(
        self,
        request: ReplayRequest,
        recording: Recording,
        out: IO[str] | None,
        table: IO[str] | None,
        stack: ExitStack,
    ) -> None:
        self._request, self._out, self._table = request, out, table
        self._origin, self._rows = {"recording": str(request.recording)}, CsvRows(record_types())
        self.frames = 0
        self.log = VoyageLog() if request.report else None
        self._video = None
        if request.video:
            from helmsight.outputs.video import VideoFileWriter  # FFmpeg is slow to import.

            self._video = stack.enter_context(
                closing(VideoFileWriter(request.video, recording.fps))
            )
        self._pictures: dict[str, Image | None] = {}
        # Records that scroll past on a terminal show the progress by themselves.
        quiet = request.is_one_of_many or (out is sys.stdout and out.isatty()) or None
        stack.enter_context(logging_redirect_tqdm())
        self._progress = stack.enter_context(tqdm(total=0, unit="frame", disable=quiet))

    def begin(self, part: Recording, cameras: dict[str, str]) -> None:
        self._pictures = dict.fromkeys(cameras.values())
        count = sum(part.streams[stream] or 0 for stream in cameras)
        self._progress.total = self.frames + count or None

    def write(self, step: Step) -> None:
        event, records = step
        is_paced = bool(self._request.realtime or self._request.serial)
        for record in records if self._out else ():
            print(self._line(record), file=self._out, flush=is_paced)
        if self._table:
            self._rows.write(self._table, (as_fields(record) | self._origin for record in records))
        if self.log:
            self.log.add(event, records)
        if isinstance(event, Frame):
            self._draw(event, records)
            self.frames += 1
            self._progress.update()

    def _line(self, record: Record) -> str:
        request = self._request
        if request.as_json:
            return json_text(as_fields(record) | (self._origin if request.is_one_of_many else {}))
        line = text_line(record)
        return f"{request.recording}: {line}" if request.is_one_of_many else line

    def _draw(self, frame: Frame, records: list[Record]) -> None:
        if self._video:
            self._pictures[frame.camera] = annotated(frame.image, records)
            if frame.camera == next(iter(self._pictures)):
                self._video.write(side_by_side(list(self._pictures.values())))
