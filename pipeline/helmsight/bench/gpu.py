"""TensorRT, from host memory to the answer, beside PyTorch."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from helmsight import SceneLabeller, SeaLineFinder
from helmsight.bench.inputs import Player, dial_video, dial_wall, gauge_job, sea_frames, sea_job
from helmsight.bench.timing import Bench, Report, StageTimer, blank_run, median_ms
from helmsight.core.errors import EngineError
from helmsight.engines.catalogue import MODELS
from helmsight.engines.loader import EngineSet
from helmsight.engines.tensorrt_engine import TensorRtEngine, gpu
from helmsight.evaluation.figures import share
from helmsight.rendering.voyage import HFOV_DEG

log = logging.getLogger(__name__)

_ATTITUDE, _DIAL = "GPU: 1080p frame in host memory to attitude", "GPU: a known dial to its value"


def _in_pytorch() -> Callable[[], object] | None:
    """A run of the sea-line net, if the extra `train` is installed."""
    if not find_spec("torch"):
        return None
    from helmsight.training.eager import eager_sealine

    return eager_sealine()


def report(bench: Bench) -> Report:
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
    with EngineSet(options) as opened:
        timer = StageTimer(opened.open)
        sea = Player(sea_job("sealine", timer.open), frames, step_s=1)
        job = gauge_job(timer.open, dial_wall(1, 0)[1])
        dial = Player(job, dial_video(1))
        stages = timer.stages_ms(sea.calls, 30)
        rows: Report = {
            _ATTITUDE: {**stages, "answered": share(sea.answers())},
            _DIAL: {**timer.stages_ms(dial.calls), "answered": share(dial.answers())},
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
        in_pytorch = _in_pytorch()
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
            engine = plain.open(model).engine
            assert isinstance(engine, TensorRtEngine)
            ms = median_ms({"run": [blank_run(engine)] * 50, "alone": [engine.execute] * 50})
            rows[f"{model} on {gpu().name}"] = {
                "network_alone_ms": ms["alone"],
                "copy_ms": ms["run"] - ms["alone"],
            }
    return rows
