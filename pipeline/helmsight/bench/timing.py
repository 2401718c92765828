"""Stopwatches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

from helmsight.core.engine import Arrays, Engine, Intercepted, OpenEngine
from helmsight.engines.loader import EngineOptions
from helmsight.evaluation.figures import Figures

Calls = Sequence[Callable[[], object]]
Report = dict[str, Figures]


@dataclass(frozen=True)
class Bench:
    """What the command line says."""

    engines: EngineOptions
    video: Path | None
    seconds: float
    folder: Path
    """For the inputs that are written."""


def median_ms(work: Mapping[str, Calls], rounds: int = 5) -> dict[str, float]:
    """Contestants take turns, so that a busy moment on the machine costs them all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, calls in work.items():
            if len(calls) > 1:
                calls[-1]()
            for call in calls:
                start = perf_counter()
                call()
                times[name].append(perf_counter() - start)
    return {name: 1000 * float(np.median(values)) for name, values in times.items()}


def blank_run(engine: Engine) -> Callable[[], object]:
    image = np.random.default_rng(0).integers(0, 256, engine.image_shape, np.uint8)
    return lambda: engine.run(image=image)


class StageTimer:
    """Splits the time of a call at the runs of the engines that it has opened."""

    def __init__(self, open_engine: OpenEngine) -> None:
        self._open_engine = open_engine
        self._runs: list[tuple[float, float]] = []

    def open(self, name: str) -> Engine:
        return Intercepted(self._open_engine(name), self._timed)

    def _timed(self, engine: Engine, inputs: Arrays) -> Arrays:
        start = perf_counter()
        outputs = engine.run(**inputs)
        self._runs.append((start, perf_counter()))
        return outputs

    def stages_ms(self, calls: Calls, rounds: int = 5, each: int = 1) -> dict[str, float]:
        """Of a call, or of `each` of its items: the mean of a pass, and the median of the passes.

        Resizing is all that comes before the first network.
        """
        passes = np.zeros((rounds + 1, 3))
        for sums in passes:
            for call in calls:
                self._runs.clear()
                start = perf_counter()
                call()
                end, runs = perf_counter(), self._runs or [(start, start)]
                sums += end - start, runs[0][0] - start, sum(b - a for a, b in runs)
        total, resize, network = np.median(passes[1:], 0) * 1000 / (len(calls) * each)
        return {
            "total_ms": total,
            "resize_ms": resize,
            "network_ms": network,
            "post_ms": total - resize - network,
        }
