"""TensorRT, from host memory to the answer, beside PyTorch."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from helmsight import SceneLabeller, SeaLineFinder
from helmsight.calibration.camera import Camera
from helmsight.core.errors import EngineError
from helmsight.engines.catalogue import MODELS
from helmsight.engines.loader import EngineSet
from helmsight.engines.tensorrt_engine import TensorRtEngine, gpu
from helmsight.evaluation.bench.inputs import Player, dial_video, dial_wall, sea_frames
from helmsight.evaluation.bench.timing import Bench, Report, TimedEngines, blank_run, median_ms
from helmsight.evaluation.figures import share
from helmsight.rendering.voyage import HFOV_DEG
from helmsight.service.jobs import gauge_job, sealine_job

log = logging.getLogger(__name__)

_ATTITUDE, _DIAL = "GPU: 1080p frame in host memory to attitude", "GPU: a known dial to its value"


def report(bench: Bench, eager: Callable[[], Callable[[], object] | None]) -> Report:
    """`eager` gives a run of the sea-line net in PyTorch, if it can."""
    options = replace(bench.engines, backend="tensorrt")
    try:
        if bench.engines.backend == "onnx":
            raise EngineError("The backend is onnx.")
        with closing(EngineSet(options)) as engines:
            engines.open("sealine")
    except EngineError as error:
        if bench.engines.backend == "tensorrt":
            raise
        log.info("The GPU is not measured. %s", error)
        return {_ATTITUDE: {"total_ms": None}, _DIAL: {"total_ms": None}}

    frames = sea_frames(bench.video)
    with TimedEngines(options) as engines:
        sea = Player(sealine_job("bench", Camera(hfov_deg=HFOV_DEG), engines), frames, step_s=1)
        job = gauge_job("bench", engines, dial_wall(1, 0)[1], discover=False)
        dial = Player(job, dial_video(1))
        stages = engines.stages_ms(sea.calls, 30)
        rows: Report = {
            _ATTITUDE: {**stages, "answered": share(sea.answers())},
            _DIAL: {**engines.stages_ms(dial.calls), "answered": share(dial.answers())},
        }
        rows[_DIAL]["median_frame_ms"] = median_ms({"": dial.calls})[""]
    with (
        SeaLineFinder(hfov_deg=HFOV_DEG, **vars(options)) as finder,
        SceneLabeller(hfov_deg=HFOV_DEG, **vars(options)) as labeller,
    ):
        work = {
            name: [partial(call, frame) for frame in frames]
            for name, call in (("find", finder.find), ("scene", labeller.label))
        }
        in_pytorch = eager()
        ms = median_ms(work | ({"eager": [in_pytorch] * 16} if in_pytorch else {}), 20)
    rows[_ATTITUDE] |= {"python_class_ms": ms["find"], "pytorch_net_alone_ms": ms.get("eager")}
    if in_pytorch:
        rest_ms = ms["find"] - stages["network_ms"]
        rows[_ATTITUDE] |= {
            "times_as_fast_as_pytorch_net_alone": ms["eager"] / ms["find"],
            "times_as_fast_as_that_plus_the_rest": (ms["eager"] + rest_ms) / ms["find"],
        }
    rows["GPU: 1080p frame to its scene"] = {"python_class_ms": ms["scene"]}
    with EngineSet(options) as plain:
        for model in MODELS:
            engine = plain.open(model)
            assert isinstance(engine, TensorRtEngine)
            ms = median_ms({"run": [blank_run(engine)] * 50, "alone": [engine.execute] * 50})
            rows[f"{model} on {gpu().name}"] = {
                "network_alone_ms": ms["alone"],
                "copy_ms": ms["run"] - ms["alone"],
            }
    return rows
