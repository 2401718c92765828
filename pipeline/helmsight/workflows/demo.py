"""`helmsight demo`: a rendered voyage through the pipeline and out of a pseudo-terminal."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.core.arrays import Image
from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.attitude import SeaLine
from helmsight.core.records.base import Record
from helmsight.core.records.gauge import GaugeReading
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.overlay import annotated
from helmsight.outputs.video import VideoFileWriter
from helmsight.outputs.wire.nmea import NmeaSettings
from helmsight.rendering.panel import Panel
from helmsight.rendering.panorama import HEIGHT_M
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.replay.driver import Driver
from helmsight.replay.port import speaking
from helmsight.tasks.dial import dial_gauges
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline
from helmsight.tasks.table import task_setup
from helmsight.tasks.task import channels_of
from helmsight.workflows.terminal import PseudoTerminal

_FPS = 12


class _Scoreboard:
    """Errors against the truth. A frame without a value counts as NaN."""

    def __init__(self, voyage: Voyage, panel: Panel) -> None:
        self._voyage, self._panel = voyage, panel
        self._errors: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, record: Record, time_s: float) -> None:
        if isinstance(record, SeaLine):
            roll, pitch = self._voyage.attitude_deg(time_s)
            self._note("roll", "deg", record.roll_deg, roll)
            self._note("pitch", "deg", record.pitch_deg, pitch)
        elif isinstance(record, GaugeReading) and record.name and record.unit:
            self._note(
                record.name, record.unit, record.value, self._panel.value(record.name, time_s)
            )

    def _note(self, name: str, unit: str, value: float | None, truth: float) -> None:
        self._errors[name, unit].append(np.nan if value is None else abs(value - truth))

    def lines(self) -> Iterator[str]:
        yield f"{'Error against the truth':<24}{'answered':>10}{'median':>10}{'worst':>10}"
        for (name, unit), errors in self._errors.items():
            found = [error for error in errors if not np.isnan(error)]
            figures = f"{np.median(found):>10.3f}{max(found):>10.3f} {unit}" if found else ""
            yield f"{name:<24}{f'{len(found)}/{len(errors)}':>10}{figures}"


def run_demo(video_path: Path, seconds: float, options: EngineOptions) -> None:
    with ExitStack() as stack:
        video = stack.enter_context(closing(VideoFileWriter(video_path, _FPS)))
        engines = stack.enter_context(EngineSet(options))
        terminal = stack.enter_context(closing(PseudoTerminal()))
        panel = Panel()
        voyage = Voyage((panel.size[0], 540))
        camera = Camera(hfov_deg=HFOV_DEG, height_m=HEIGHT_M, min_shore_distance_m=2000)
        setups = [
            task_setup("sealine", "bow", geometry=camera),
            task_setup("gauge", "panel", gauges=dial_gauges("panel", panel.dials)),
        ]
        jobs = [Job(setup, engines.open) for setup in setups]
        scoreboard = _Scoreboard(voyage, panel)
        pictures: list[Image] = []

        def frames() -> Iterator[Frame]:
            for index in range(round(seconds * _FPS)):
                time_s = index / _FPS
                yield Frame("bow", BgrPicture(voyage.picture(time_s)), time_s, time_s)
                yield Frame("panel", BgrPicture(panel.picture(time_s)), time_s, time_s)

        def print_sentences() -> None:
            for line in terminal.lines():
                print(line.decode("ascii").rstrip(), flush=True)

        with speaking(NmeaSettings(port=terminal.path), channels_of(setups)) as port:
            for frame, records in Driver(port).run(frames(), Pipeline(setups), jobs):
                assert isinstance(frame, Frame)
                for record in records:
                    scoreboard.add(record, frame.time_s)
                pictures.append(annotated(frame.image, records))
                if frame.camera == "panel":
                    video.write(np.vstack(pictures))
                    pictures.clear()
                print_sentences()
        print_sentences()
    print("", *scoreboard.lines(), "", f"The annotated video is {video_path}", sep="\n")
