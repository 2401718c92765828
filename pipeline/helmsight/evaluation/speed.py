"""Timing each feature beside its baselines, in one run."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count, islice, product
from pathlib import Path

import cv2
import numpy as np

from helmsight.api import EdgeDetector, GaugeReader, SceneLabeller, SeaLineFinder
from helmsight.core.arrays import Image
from helmsight.core.errors import EngineError
from helmsight.core.frames import Frame
from helmsight.core.results import OK
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.evaluation.baselines import canny_hough
from helmsight.evaluation.figures import Figures, share
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.service.jobs import gauge_job
from helmsight.sources.recordings import open_recording

FULL_HD = (1920, 1080)
_BSDS_SIZE = (481, 321)
_FRAMES = 16

Calls = list[Callable[[], object]]


def median_ms(work: dict[str, Calls], rounds: int = 5) -> dict[str, float]:
    """Contestants take turns, so that a busy moment on the machine costs them all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, calls in work.items():
            calls[-1]()
            for call in calls:
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * float(np.median(values)) for name, values in times.items()}


def sea_frames(video: Path | None, step_s: float = 0.4) -> list[Image]:
    if video is None:
        voyage = Voyage(FULL_HD)
        return [voyage.picture(step_s * index) for index in range(_FRAMES)]
    frames = []
    for frame in islice(open_recording(video).frames("bench"), _FRAMES):
        if not isinstance(frame, Frame):
            raise frame
        frames.append(cv2.resize(frame.image, FULL_HD))
    return frames


def _lone_dials(panel: Panel) -> list[Image]:
    """Each dial of the panel by itself, 400 px across in a 1080p frame."""
    photos = []
    for slot, time_s in product(range(len(panel.dials)), range(3)):
        part = cv2.resize(panel.picture(time_s)[:, 320 * slot :][:, :320], (500, 484))
        photos.append(cv2.copyMakeBorder(part, 300, 296, 900, 520, cv2.BORDER_REPLICATE))
    return photos


class _PanelVideo:
    """Whole passes over moving needles at 25 Hz, so that the slow checks count in the mean."""

    def __init__(self, panel: Panel, engines: EngineSet) -> None:
        there = [panel.picture(index / 25) for index in range(50)]
        self.pictures = there + there[::-1]
        self.answers: list[bool] = []
        self._job, self._clock = gauge_job("panel", engines), count(0, 1 / 25)

    def play(self) -> None:
        for picture, now_s in zip(self.pictures, self._clock, strict=False):
            results = self._job.process(Frame("panel", picture, now_s, now_s))
            self.answers += [result.status == OK for result in results]


def speed_report(video: Path | None, engines: EngineOptions) -> dict[str, Figures]:
    frames, panel = sea_frames(video), Panel()
    dials = [(panel.picture(t), d.box, d.min, d.max) for t in range(6) for d in panel.dials]
    photos = _lone_dials(panel)
    cpu = replace(engines, backend="onnx")
    with ExitStack() as stack:
        default = stack.enter_context(SeaLineFinder(hfov_deg=HFOV_DEG, **vars(cpu)))
        paper = stack.enter_context(SeaLineFinder("paper", hfov_deg=HFOV_DEG, **vars(cpu)))
        reader = stack.enter_context(GaugeReader(**vars(cpu)))
        paper_net = stack.enter_context(EngineSet(cpu)).open("sealine-paper")
        dial_video = _PanelVideo(panel, stack.enter_context(EngineSet(cpu)))
        work: dict[str, Calls] = {
            "default": [partial(default.find, frame) for frame in frames],
            "hough": [partial(canny_hough, frame) for frame in frames],
            "paper": [partial(paper.find, frame) for frame in frames[:4]],
            "paper net": [partial(paper_net.run, np.zeros(paper_net.input_shape, np.uint8))] * 4,
            "dial": [partial(reader.read, *dial) for dial in dials],
            "first": [partial(reader.read, photo) for photo in photos],
            "later": [dial_video.play],
        }
        photos_bsds = [
            cv2.resize(frame, _BSDS_SIZE, interpolation=cv2.INTER_AREA) for frame in frames[:6]
        ]
        for method in ("net", "fractional", "iskelm"):
            detector = stack.enter_context(EdgeDetector(method, **vars(cpu)))
            work[method] = [partial(detector.detect, photo) for photo in photos_bsds]
        labeller = stack.enter_context(SceneLabeller(hfov_deg=HFOV_DEG, **vars(cpu)))
        work["scene"] = [partial(labeller.label, frame) for frame in frames[:6]]
        try:
            if engines.backend != "onnx":
                on_gpu = vars(replace(engines, backend="tensorrt"))
                finder = stack.enter_context(SeaLineFinder(hfov_deg=HFOV_DEG, **on_gpu))
                work["gpu"] = [partial(finder.find, frame) for frame in frames]
        except EngineError:
            if engines.backend == "tensorrt":
                raise
        ms = median_ms(work)
        later_count = len(dial_video.pictures) * len(panel.dials)
        later_ms = ms["later"] / later_count
        threads = f"CPU threads: {engines.threads}"
        return {
            f"Decoded 1080p frame to attitude ({threads})": {
                "default_ms": ms["default"],
                "hough_ms": ms["hough"],
                "paper_ms": ms["paper"],
                "times_as_fast_as_hough": ms["hough"] / ms["default"],
                "times_as_fast_as_paper": ms["paper"] / ms["default"],
                "answered": share([default.find(frame).roll_deg is not None for frame in frames]),
            },
            f"Dial crop to value ({threads})": {
                "dial_ms": ms["dial"],
                "paper_net_alone_ms": ms["paper net"],
                "times_as_fast_as_paper_net": ms["paper net"] / ms["dial"],
                "answered": share([reader.read(*dial)[0].value is not None for dial in dials]),
            },
            f"1080p frame to a new dial's value, nothing given ({threads})": {
                "first_reading_ms": ms["first"],
                "times_as_fast_as_paper_net": ms["paper net"] / ms["first"],
                "answered": share([reader.read(photo)[0].value is not None for photo in photos]),
            },
            f"Each later frame of a video, for each dial ({threads})": {
                "later_reading_ms": later_ms,
                "times_as_fast_as_paper_net": ms["paper net"] / later_ms,
                "answered": share(dial_video.answers[-later_count:]),
            },
            f"Edges at 481x321, and the scene at 1080p ({threads})": {
                key: figure
                for name in ("net", "fractional", "iskelm", "scene")
                for key, figure in (
                    (f"{name}_ms", ms[name]),
                    (f"{name}_times_the_paper_net", ms["paper net"] / ms[name]),
                )
            },
            "1080p frame in host memory to attitude (TensorRT)": {"default_ms": ms.get("gpu")},
        }
