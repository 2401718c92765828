"""`helmsight demo`: a rendered voyage through the scheduler and out of a pseudo-terminal."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.core.arrays import Image
from helmsight.core.frames import Frame
from helmsight.core.results import GaugeReading, Result, SeaLine
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.pictures import VideoFileWriter
from helmsight.outputs.records import summary
from helmsight.rendering.overlay import annotated
from helmsight.rendering.panel import Panel
from helmsight.rendering.panorama import HEIGHT_M
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.service.jobs import gauge_job, sealine_job
from helmsight.service.output_config import OutputConfig
from helmsight.service.replay import replay
from helmsight.workflows.terminal import PseudoTerminal

_FPS = 12


class _Scoreboard:
    """Errors against the truth. A frame without a value counts as NaN."""

    def __init__(self, voyage: Voyage, panel: Panel) -> None:
        self._voyage, self._panel = voyage, panel
        self._errors: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, result: Result, time_s: float) -> None:
        if isinstance(result, SeaLine):
            roll, pitch = self._voyage.attitude_deg(time_s)
            self._note("roll", "deg", result.roll_deg, roll)
            self._note("pitch", "deg", result.pitch_deg, pitch)
        elif isinstance(result, GaugeReading) and result.name and result.unit:
            self._note(
                result.name, result.unit, result.value, self._panel.value(result.name, time_s)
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
        jobs = [sealine_job("bow", camera, engines), gauge_job("panel", engines, panel.dials)]
        scoreboard = _Scoreboard(voyage, panel)
        pictures: list[Image] = []

        def frames() -> Iterator[Frame]:
            for index in range(round(seconds * _FPS)):
                time_s = index / _FPS
                yield Frame("bow", voyage.picture(time_s), time_s, time_s)
                yield Frame("panel", panel.picture(time_s), time_s, time_s)

        def print_sentences() -> None:
            for line in terminal.lines():
                print(line.decode("ascii").rstrip(), flush=True)

        def show(frame: Frame, results: list[Result]) -> None:
            for result in results:
                scoreboard.add(result, frame.time_s)
            pictures.append(annotated(frame.image, results, summary))
            if frame.camera == "panel":
                video.write(np.vstack(pictures))
                pictures.clear()
            print_sentences()

        with OutputConfig(port=terminal.path).wire(dials=panel.dials) as wire:
            replay(frames(), jobs, show, wire)
        print_sentences()
    print("", *scoreboard.lines(), "", f"The annotated video is {video_path}", sep="\n")
