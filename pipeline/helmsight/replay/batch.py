"""`helmsight replay` of several recordings, where a bad one does not stop the rest."""

import logging
import multiprocessing
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import cv2

from helmsight.core.errors import ConfigError, HelmsightError
from helmsight.core.paths import refuse_overwriting
from helmsight.outputs.csv_rows import CsvRows
from helmsight.replay.single import ReplayRequest, replay_recording
from helmsight.tasks.pipeline import record_types

log = logging.getLogger(__name__)

STANDARD_OUTPUT = Path("-")


class _Table:
    """A CSV file that is not touched until there is a row for it."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._file: IO[str] | None = None

    def write(self, text: str) -> int:
        if self._file is None:
            is_file = self._path != STANDARD_OUTPUT
            self._file = (
                self._stack.enter_context(_text_file(self._path, "w")) if is_file else sys.stdout
            )
            CsvRows(record_types()).write_heading(self._file)
        return self._file.write(text)


def _text_file(path: Path, mode: str) -> IO[str]:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")


def replay_all(
    request: ReplayRequest, recordings: Sequence[Path], csv: Path | None, jobs: int
) -> int:
    """The results come in the order of the recordings. Returns the exit code."""
    requests = _requests(request, recordings)
    with ExitStack() as stack:
        out = None if csv == STANDARD_OUTPUT else sys.stdout
        table: Any = csv and _Table(csv, stack)
        if jobs == 1 or len(requests) == 1:
            return max(_exit_code(each, out, table) for each in requests)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A forked process would inherit the locks of OpenCV's and ONNX Runtime's threads.
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
        stack.callback(pool.shutdown, cancel_futures=True)
        spools = [(scratch / f"{n}.out", scratch / f"{n}.csv") for n in range(len(requests))]
        code = 0
        for own_code, files in zip(pool.map(_spooled, requests, spools), spools, strict=True):
            code = max(code, own_code)
            for spool, target in zip(files, (out, table), strict=True):
                with _text_file(spool, "r") as text:
                    if target:
                        shutil.copyfileobj(text, target)
                spool.unlink()
        return code


def _requests(request: ReplayRequest, recordings: Sequence[Path]) -> list[ReplayRequest]:
    """With several, each has a video and a report of its own: report.html becomes report.a.html."""
    if len(recordings) == 1:
        return [replace(request, recording=recordings[0])]
    if request.serial:
        raise ConfigError("A port can carry only one recording. Give one, or leave out --serial.")
    requests, stems = [], Counter[str]()
    for recording in recordings:
        stem = recording.resolve().stem
        stems[stem] += 1
        stem += f"-{stems[stem]}" if stems[stem] > 1 else ""
        video, report = (
            path and path.with_suffix(f".{stem}{path.suffix}")
            for path in (request.video, request.report)
        )
        requests.append(
            replace(request, recording=recording, video=video, report=report, is_one_of_many=True)
        )
        refuse_overwriting(filter(None, [video, report]), recordings)
    return requests


def _exit_code(request: ReplayRequest, out: IO[str] | None, table: IO[str] | None) -> int:
    try:
        return 0 if replay_recording(request, out, table) else 1
    except HelmsightError as error:
        log.error("%s", error)
        return error.exit_code


def _start_worker() -> None:
    logging.basicConfig(format="%(message)s")
    cv2.setNumThreads(1)


def _spooled(request: ReplayRequest, spool: tuple[Path, Path]) -> int:
    with _text_file(spool[0], "w") as out, _text_file(spool[1], "w") as table:
        return _exit_code(request, out, table)
