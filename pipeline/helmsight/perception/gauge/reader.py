"""One picture to the readings of its dials."""

import math
from dataclasses import dataclass, replace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Box, Image
from helmsight.core.engine import Engine, OpenEngine
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.dial_maps import DialMaps, map_dial
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.geometry.finder import LIKELY, SURE, find_dials
from helmsight.perception.gauge.geometry.maps import stretch_box
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.gauge.scale.survey import Survey
from helmsight.perception.gauge.scale.table import landmarks, tabled_scale
from helmsight.perception.gauge.text.lettering import Lettering
from helmsight.perception.panel.boxes import Candidate, reading_order

_SMALLEST_PX = 40
_LEAST_VISIBLE = 0.7  # Of the box's width and of its height.
_SAME_PIVOT = 0.15  # Radii.
_WORTH_RETRYING = (Status.UNCLEAR_SCALE, Status.NO_NEEDLE)
# What darkness, glare or blur may be the cause of.
_SYMPTOMS = (Status.NO_NEEDLE, Status.TWO_NEEDLES, Status.COVERED, Status.UNCLEAR_SCALE)
# No other box takes these away. It only gives the nets another chance to be fooled.
_SPOILED = (Status.TWO_NEEDLES, Status.COVERED, Status.GLARE)
_RETRY_REACH = 1.55  # Radii of the scale.
_MAY_HAVE_GONE_ROUND = "On a full circle, one picture cannot tell if the needle has passed an end."


@dataclass(frozen=True)
class DialAnalysis:
    """A reading, with as much as was made out on the way to it."""

    reading: GaugeReading
    maps: DialMaps | None = None
    layout: Layout | None = None
    lettering: Lettering | None = None


@dataclass(frozen=True)
class DialReader:
    finder: Engine
    macunet: Engine
    text: Engine

    @classmethod
    def open(cls, open_engine: OpenEngine) -> "DialReader":
        return cls(*map(open_engine, ("finder", "macunet", "text")))

    def read(self, image: Image, dial: DialSetup) -> list[DialAnalysis]:
        """The dial in its box. With no box: every dial, in reading order, or one `no_dial`."""
        analyses = self._in_box(image, dial.box, dial) if dial.box else self._find(image, dial)
        return [
            replace(x, reading=replace(x.reading, message=_MAY_HAVE_GONE_ROUND))
            if x.layout and x.layout.is_closed and x.reading.value is not None
            else x
            for x in analyses
        ]

    def _in_box(self, image: Image, drawn: Box, dial: DialSetup) -> list[DialAnalysis]:
        if box := dial.box_at((image.shape[1], len(image))):
            return [self._second_try(image, self.analyse(image, box, dial), dial)]
        return [DialAnalysis(reading_of(dial, drawn, Status.WRONG_RESOLUTION))]

    def _find(self, image: Image, dial: DialSetup) -> list[DialAnalysis]:
        analyses = []
        for candidate in find_dials(self.finder, image):
            analysis = self.analyse(image, candidate.box, dial)
            if candidate.score >= LIKELY:
                analysis = self._second_try(image, analysis, dial)
            if is_dial(analysis, candidate):
                analyses.append(analysis)
        if all(x.reading.value is None and x.reading.status not in _SPOILED for x in analyses):
            # A tight crop may leave the finder too little of the dial's outline.
            whole = self.analyse(image, (0.0, 0.0, float(image.shape[1]), float(len(image))), dial)
            analyses = [whole] if whole.reading.value is not None else analyses
        analyses = _distinct(analyses) or [DialAnalysis(reading_of(dial, None, Status.NO_DIAL))]
        boxes = [analysis.reading.box or (0, 0, 1, 1) for analysis in analyses]
        return [analyses[index] for index in reading_order(boxes)]

    def _second_try(self, image: Image, first: DialAnalysis, dial: DialSetup) -> DialAnalysis:
        """A dial that was not read, in a box drawn around the scale that MacuNet saw."""
        maps = first.maps
        if (
            maps is None
            or first.reading.status not in _WORTH_RETRYING
            or first.reading.other_scales
        ):
            return first
        angles = np.linspace(*maps.ends.span(), 16)
        points = np.vstack([maps.face.pixels(angles, _RETRY_REACH), maps.face.pixels(angles, 0.2)])
        points = (points @ maps.to_image[:, :2] + maps.to_image[:, 2]).clip(0, image.shape[1::-1])
        second = self.analyse(image, (*points.min(0).tolist(), *points.max(0).tolist()), dial)
        if second.reading.value is None:
            return first
        return replace(second, reading=replace(second.reading, box=first.reading.box))

    def analyse(self, image: Image, box: Box, dial: DialSetup) -> DialAnalysis:
        visible = np.minimum(box[2:], image.shape[1::-1]) - np.maximum(box[:2], 0)
        if (visible < _LEAST_VISIBLE * np.subtract(box[2:], box[:2])).any():
            return DialAnalysis(reading_of(dial, box, Status.BOX_OUTSIDE))
        if visible.min() < _SMALLEST_PX:
            return DialAnalysis(reading_of(dial, box, Status.TOO_SMALL))
        crop, to_image = stretch_box(image, box, self.macunet.image_shape[1])
        maps = map_dial(self.macunet, crop, to_image)
        if maps is None:
            return DialAnalysis(reading_of(dial, box, diagnose(crop, Status.NO_DIAL)))
        layout, lettering = self._layout(image, box, maps, dial)
        pointer = maps.pointer
        if layout.fault == Status.NO_DIAL:
            return DialAnalysis(reading_of(dial, box, Status.NO_DIAL))
        if isinstance(pointer, Status):
            reading = reading_of(dial, box, pointer)
        elif maps.is_covered(*layout.graduation.ends_rad()):
            reading = reading_of(dial, box, Status.COVERED if layout.scale else layout.fault)
        else:
            reading = layout.read(dial, box, maps.to_image, pointer.angle_rad, pointer.sd_rad)
        if reading.status in _SYMPTOMS:
            cause = diagnose(maps.crop, Status(reading.status))
            reading = reading if cause == reading.status else reading_of(dial, box, cause)
        return DialAnalysis(reading, maps, layout, lettering)

    def _layout(
        self, image: Image, box: Box, maps: DialMaps, dial: DialSetup
    ) -> tuple[Layout, Lettering]:
        lettering = Lettering.of(self.text, image, box, maps)
        if dial.table:
            scale = tabled_scale(dial.table, landmarks(lettering), dial.unit)
            if isinstance(scale, Status):
                return Layout(maps.face, maps.ends, fault=scale), lettering
            return Layout(maps.face, maps.ends, scale), lettering
        survey = Survey(maps, lettering)
        # MacuNet finds the axis of a text more surely than its way up.
        if not survey.is_legible and (other := Survey(maps, lettering.turned())).is_legible:
            survey = other
        return survey.layout(dial), survey.lettering


def _distinct(analyses: list[DialAnalysis]) -> list[DialAnalysis]:
    """Of those that saw one pivot from different boxes, the first that has a value."""
    kept: list[DialAnalysis] = []
    for analysis in sorted(analyses, key=lambda analysis: analysis.reading.value is None):
        if not any(_same_pivot(analysis.maps, other.maps) for other in kept):
            kept.append(analysis)
    return kept


def _same_pivot(*pair: DialMaps | None) -> bool:
    rims = [
        x.face.pixels(np.zeros(2), np.arange(2)) @ x.to_image[:, :2] + x.to_image[:, 2]
        for x in pair
        if x
    ]
    return len(rims) == 2 and math.dist(rims[0][0], rims[1][0]) < _SAME_PIVOT * math.dist(*rims[1])


def is_dial(analysis: DialAnalysis, candidate: Candidate) -> bool:
    if candidate.score < LIKELY:
        return analysis.reading.value is not None
    if candidate.score < SURE:
        # A sticker or a knob has neither a needle nor numerals.
        maps, layout = analysis.maps, analysis.layout
        if maps is None or maps.seen_share(*maps.ends.span()) < 0.5:
            return False
        return not isinstance(maps.pointer, Status) or bool(layout and layout.scale)
    return analysis.reading.status != Status.NO_DIAL
