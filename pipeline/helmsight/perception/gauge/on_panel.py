"""Dials as a `PanelFollower` takes them."""

from dataclasses import replace
from functools import partial

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.core.engine import OpenEngine
from helmsight.core.records.gauge import GaugeReading
from helmsight.perception.gauge.geometry.finder import LIKELY, find_dials
from helmsight.perception.gauge.reader import DialReader, is_dial
from helmsight.perception.gauge.video.reader import DialVideoReader
from helmsight.perception.panel.boxes import Candidate
from helmsight.perception.panel.instrument import NamedGauge


class DialFinder:
    """The `InstrumentFinder` of dials."""

    likely_score = LIKELY

    def __init__(self, open_engine: OpenEngine) -> None:
        self._reader, self._needle = DialReader.open(open_engine), open_engine("needle")

    def find(self, image: Image) -> list[Candidate]:
        return find_dials(self._reader.finder, image)

    def confirms(self, image: Image, candidate: Candidate) -> bool:
        return is_dial(self._reader.analyse(image, candidate.box, DialSetup()), candidate)

    def new_reader(self, dial: DialSetup | None = None) -> DialVideoReader:
        return DialVideoReader(dial or DialSetup(), self._reader, self._needle)

    def read_all(self, dial: DialSetup, image: Image) -> list[GaugeReading]:
        return [each.reading for each in self._reader.read(image, replace(dial, box=None))]


def named_dial(dial: DialSetup, open_engine: OpenEngine) -> NamedGauge:
    finder = DialFinder(open_engine)
    return NamedGauge(
        partial(finder.new_reader, dial),
        dial.box,
        dial.image_size,
        finder,
        partial(finder.read_all, dial),
    )
