"""`helmsight replay` of one recording: records, sentences, a video and a report out."""

import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from helmsight.core.arrays import Image
from helmsight.core.errors import ConfigError, InputError, OutputError
from helmsight.core.frames import Frame
from helmsight.core.paths import check_writable, refuse_overwriting
from helmsight.core.results import Result
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.pictures import VideoFileWriter
from helmsight.outputs.records import json_text, record, summary, text_line
from helmsight.outputs.table import write_rows
from helmsight.perception.sealine.estimator import ENOUGH_ROWS
from helmsight.rendering.overlay import annotated, side_by_side
from helmsight.service.output_config import OutputConfig
from helmsight.service.replay import replay
from helmsight.service.wire import Wire
from helmsight.sources.ahead import read_ahead
from helmsight.sources.recording import Pending, Recording, Span
from helmsight.sources.recordings import open_recording
from helmsight.workflows.replay_plan import Choice, plan
from helmsight.workflows.report.log import VoyageLog
from helmsight.workflows.report.page import report_page


@dataclass(frozen=True)
class ReplayRequest:
    recording: Path
    choice: Choice
    engines: EngineOptions
    span: Span
    fps: float | None = None
    realtime: bool = False
    serial: OutputConfig | None = None
    video: Path | None = None
    report: Path | None = None
    as_json: bool = False
    is_one_of_many: bool = False


def replay_recording(request: ReplayRequest, out: IO[str] | None, table: IO[str] | None) -> bool:
    """Writes lines to `out` and rows to `table`. Returns whether all of it could be used."""
    recording = open_recording(request.recording, request.fps)
    refuse_overwriting(filter(None, [request.video, request.report]), recording.files)
    if request.report:
        check_writable(request.report)
    problems: list[str] = []
    with ExitStack() as stack:
        outputs = _Outputs(request, recording, out, table, stack)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for part in recording.parts():
            with EngineSet(request.engines) as engines:
                cameras, jobs = plan(part, request.choice, engines, scratch)
                tasks = {job.task for job in jobs}
                if "sealine" in tasks:
                    part.enough_rows = ENOUGH_ROWS
                outputs.begin(part, cameras)
                imu = outputs.log.hear_imu if outputs.log else None
                pending = part.pending(cameras, request.span, imu)
                if request.video or tasks != {"sealine"}:
                    pending = (partial(_with_image, frame) for frame in pending)
                with closing(read_ahead(pending)) as frames:
                    problems += replay(
                        frames, jobs, outputs.show, outputs.wire, realtime=request.realtime
                    )
    if not outputs.frames and not problems:
        raise ConfigError(f"{request.recording} has no frame between --start and --end.")
    if request.report and outputs.log:
        page = report_page(f"Helmsight: {request.recording.name}", outputs.log, problems)
        request.report.write_text(page, encoding="utf-8", errors="replace")
    if outputs.wire and outputs.wire.failed:
        raise OutputError(outputs.wire.fault or "The port failed for a while. Check its cable.")
    return not problems


def _with_image(pending: Pending) -> Frame | InputError:
    """Decoded whole here, on a decoder's thread, and not later by the task that wants it."""
    frame = pending()
    if isinstance(frame, Frame):
        _ = frame.image
    return frame


class _Outputs:
    def __init__(
        self,
        request: ReplayRequest,
        recording: Recording,
        out: IO[str] | None,
        table: IO[str] | None,
        stack: ExitStack,
    ) -> None:
        self._request, self._out, self._table = request, out, table
        self.frames = 0
        self.log = VoyageLog() if request.report else None
        self.wire = stack.enter_context(_opened_wire(request)) if request.serial else None
        self._video = VideoFileWriter(request.video, recording.fps) if request.video else None
        if self._video:
            stack.callback(self._video.close)
        self._pictures: dict[str, Image | None] = {}
        # Records that scroll past on a terminal show the progress by themselves.
        quiet = request.is_one_of_many or (out is sys.stdout and out.isatty()) or None
        stack.enter_context(logging_redirect_tqdm())
        self._progress = stack.enter_context(tqdm(total=0, unit="frame", disable=quiet))

    def begin(self, part: Recording, cameras: dict[str, str]) -> None:
        self._pictures = dict.fromkeys(cameras.values())
        count = sum(part.streams[stream] or 0 for stream in cameras)
        self._progress.total = self.frames + count or None

    def show(self, frame: Frame, results: list[Result]) -> None:
        request, name = self._request, {"recording": str(self._request.recording)}
        self.frames += 1
        for result in results if self._out else ():
            if request.as_json:
                line = json_text(
                    record(result) | name if request.is_one_of_many else record(result)
                )
            else:
                line = f"{request.recording}: " * request.is_one_of_many + text_line(result)
            print(line, file=self._out, flush=bool(request.realtime or request.serial))
        if self._table:
            write_rows(self._table, (record(result) | name for result in results))
        if self.log:
            self.log.add(frame, results)
        if self._video:
            self._pictures[frame.camera] = annotated(frame.image, results, summary)
            if frame.camera == next(iter(self._pictures)):
                self._video.write(side_by_side(list(self._pictures.values())))
        self._progress.update()


def _opened_wire(request: ReplayRequest) -> Wire:
    assert request.serial is not None
    config = request.choice.config
    wire = request.serial.wire(dials=config.dials() if config else [])
    try:
        wire.link.open()
    except OutputError as error:
        raise ConfigError(str(error)) from error
    return wire
