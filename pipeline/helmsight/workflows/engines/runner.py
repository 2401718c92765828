"""Running pictures through a set of models, and noting what goes into each."""

import time
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.core.engine import Arrays, Engine, Intercepted, OpenEngine
from helmsight.core.pictures import BgrPicture
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.gauge.video.needle import needle_angle, unrolled, unrolling
from helmsight.perception.sealine.estimator import SeaLineEstimator
from helmsight.rendering.voyage import HFOV_DEG

Results = dict[str, float | None]
"""By "picture quantity". Angles are in degrees, and gauges in their own units."""

_MOST_INPUTS = 300


class ReferenceRunner:
    """It has a method for each value of a model's `check`."""

    def __init__(self, open_engine: OpenEngine) -> None:
        self.inputs: dict[str, list[Arrays]] = defaultdict(list)
        self.spans: dict[str, float] = {}
        """Of each gauge that has been read."""
        self._open_engine = open_engine

    def _open(self, model: str) -> Engine:
        return Intercepted(self._open_engine(model), partial(self._noting, model))

    def _noting(self, model: str, engine: Engine, inputs: Arrays) -> Arrays:
        if len(self.inputs[model]) < _MOST_INPUTS:
            self.inputs[model].append(inputs)
        return engine.run(**inputs)

    def sea(self, pictures: Mapping[str, Image]) -> Results:
        estimator = SeaLineEstimator(self._open("sealine"), Camera(hfov_deg=HFOV_DEG))
        results: Results = {}
        for name, picture in pictures.items():
            line = estimator.estimate(BgrPicture(picture))
            results |= {f"{name} roll": line.roll_deg, f"{name} pitch": line.pitch_deg}
        return results

    def dials(self, pictures: Mapping[str, Image]) -> Results:
        """Each dial's value in a photo, and by the needle net."""
        reader, needle, results = DialReader.open(self._open), self._open("needle"), Results()
        for name, picture in pictures.items():
            for number, analysis in enumerate(reader.read(picture, DialSetup()), 1):
                maps, scale = analysis.maps, analysis.layout.scale if analysis.layout else None
                if maps is None or scale is None or analysis.reading.value is None:
                    continue
                angle = needle_angle(needle, unrolled(maps.crop, unrolling(maps.face)))
                values = {
                    f"{name} dial {number}": analysis.reading.value,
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


def best_ms(engines: list[tuple[Engine, Arrays]], rounds: int = 7) -> list[float]:
    """The quickest run of each, taking turns, since a busy machine only ever adds time."""
    best = [float("inf")] * len(engines)
    for _ in range(rounds):
        for index, (engine, inputs) in enumerate(engines):
            start = time.perf_counter()
            engine.run(**inputs)
            best[index] = min(best[index], 1000 * (time.perf_counter() - start))
    return best
