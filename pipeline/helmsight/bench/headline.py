"""Each feature through its Python class, beside its baselines."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import cv2

from helmsight import EdgeDetector, GaugeReader, SceneLabeller, SeaLineFinder
from helmsight.bench.inputs import Player, dial_photos, dial_video, dial_wall, gauge_job, sea_frames
from helmsight.bench.timing import Bench, Calls, Report, blank_run, median_ms
from helmsight.engines.loader import EngineSet
from helmsight.evaluation.baselines import canny_hough
from helmsight.evaluation.figures import share
from helmsight.rendering.voyage import HFOV_DEG

_BSDS_SIZE = (481, 321)
_DIALS = 3


def report(bench: Bench) -> Report:
    frames, photos = sea_frames(bench.video), dial_photos()
    walls = [dial_wall(_DIALS, time_s) for time_s in range(6)]
    dials = [(wall, d.box, d.min, d.max) for wall, setups in walls for d in setups]
    cpu = replace(bench.engines, backend="onnx")
    with ExitStack() as stack:
        default = stack.enter_context(SeaLineFinder(hfov_deg=HFOV_DEG, **vars(cpu)))
        paper = stack.enter_context(SeaLineFinder("paper", hfov_deg=HFOV_DEG, **vars(cpu)))
        reader = stack.enter_context(GaugeReader(**vars(cpu)))
        engines = stack.enter_context(EngineSet(cpu))
        video = Player(gauge_job(engines.open), dial_video(_DIALS))
        work: dict[str, Calls] = {
            "default": [partial(default.find, frame) for frame in frames],
            "hough": [partial(canny_hough, frame) for frame in frames],
            "paper": [partial(paper.find, frame) for frame in frames[:4]],
            "paper net": [blank_run(engines.open("sealine-paper"))] * 4,
            "dial": [partial(reader.read, *dial) for dial in dials],
            "first": [partial(reader.read, photo) for photo in photos],
            "later": [video.play] * 2,
        }
        photos_bsds = [
            cv2.resize(frame, _BSDS_SIZE, interpolation=cv2.INTER_AREA) for frame in frames[:6]
        ]
        for method in ("net", "fractional", "iskelm"):
            detector = stack.enter_context(EdgeDetector(method, **vars(cpu)))
            work[method] = [partial(detector.detect, photo) for photo in photos_bsds]
        labeller = stack.enter_context(SceneLabeller(hfov_deg=HFOV_DEG, **vars(cpu)))
        work["scene"] = [partial(labeller.label, frame) for frame in frames[:6]]
        ms = median_ms(work)
        later_ms = ms["later"] / len(video.calls) / _DIALS
        threads = f"CPU threads: {cpu.threads}"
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
                "answered": share(video.answers()),
            },
            f"Edges at 481x321, and the scene at 1080p ({threads})": {
                key: figure
                for name in ("net", "fractional", "iskelm", "scene")
                for key, figure in (
                    (f"{name}_ms", ms[name]),
                    (f"{name}_times_the_paper_net", ms["paper net"] / ms[name]),
                )
            },
        }
