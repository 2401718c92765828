"""Running pictures through a set of models, and noting what goes into each."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.perception.gauge.needle import needle_angle, unrolled, unrolling
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.sealine.estimator import SeaLineEstimator
from helmsight.rendering.voyage import HFOV_DEG

Results = dict[str, float | None]
"""By "picture quantity". Angles are in degrees, and gauges in their own units."""

_MOST_INPUTS = 300


@dataclass
class _Watched:
    engine: Engine
    inputs: list[Array]

    def __post_init__(self) -> None:
        self.input_shape = self.engine.input_shape

    def run(self, batch: Array) -> dict[str, Array]:
        if len(self.inputs) < _MOST_INPUTS:
            self.inputs.append(batch)
        return self.engine.run(batch)

    def close(self) -> None:
        self.engine.close()


class Exercise(EngineSet):
    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self.inputs: dict[str, list[Array]] = defaultdict(list)
        self.spans: dict[str, float] = {}
        """Of each gauge that has been read."""
        self._opened: dict[str, Engine] = {}

    def open(self, name: str) -> Engine:
        if name not in self._opened:
            self._opened[name] = _Watched(super().open(name), self.inputs[name])
        return self._opened[name]

    def sea(self, pictures: Mapping[str, Image]) -> Results:
        estimator = SeaLineEstimator(self.open("sealine"), Camera(hfov_deg=HFOV_DEG))
        results: Results = {}
        for name, picture in pictures.items():
            line = estimator.estimate(picture)
            results |= {f"{name} roll": line.roll_deg, f"{name} pitch": line.pitch_deg}
        return results

    def dials(self, pictures: Mapping[str, Image]) -> Results:
        """Each dial's value in a photo, and by the needle net."""
        reader, results = DialReader.open(self.open), Results()
        for name, picture in pictures.items():
            for number, study in enumerate(reader.read(picture, DialSetup()), 1):
                look, scale = study.look, study.layout.scale if study.layout else None
                if look is None or scale is None or study.reading.value is None:
                    continue
                angle = needle_angle(self.open("needle"), unrolled(look.crop, unrolling(look.face)))
                values = {
                    f"{name} dial {number}": study.reading.value,
                    f"{name} needle {number}": None if angle is None else scale.value_at(angle),
                }
                results |= values
                self.spans |= dict.fromkeys(values, scale.span)
        return results

    def error(self, key: str, value: float | None, expected: float) -> float:
        """In degrees for an angle, and in percent of the span for a gauge; infinite for none."""
        if value is None:
            return float("inf")
        return abs(value - expected) / (self.spans[key] / 100 if key in self.spans else 1)


def best_ms(engines: list[tuple[Engine, Array]], rounds: int = 7) -> list[float]:
    """The quickest run of each, taking turns, since a busy machine only ever adds time."""
    best = [float("inf")] * len(engines)
    for _ in range(rounds):
        for index, (engine, batch) in enumerate(engines):
            start = time.perf_counter()
            engine.run(batch)
            best[index] = min(best[index], 1000 * (time.perf_counter() - start))
    return best
