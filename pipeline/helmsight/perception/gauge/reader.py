"""One picture to the readings of its dials."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box, Image
from helmsight.core.engine import Engine, OpenEngine
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.core.units import parse_unit
from helmsight.perception.gauge.geometry.dial_maps import DialMaps, map_dial
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.geometry.finder import LIKELY, SURE, find_dials
from helmsight.perception.gauge.geometry.maps import Heat, stretch_box
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.gauge.scale.graduation import Scale, graduate
from helmsight.perception.gauge.scale.layout import other_ends, place_numerals
from helmsight.perception.gauge.scale.legend import needs_second_look
from helmsight.perception.gauge.scale.survey import survey
from helmsight.perception.gauge.scale.table import landmarks, tabled_scale
from helmsight.perception.gauge.text.recogniser import Printed, numeral_frames, read_texts
from helmsight.perception.gauge.text.words import word_frames
from helmsight.perception.panel.boxes import Candidate, reading_order

_SMALLEST_PX = 40
_LEAST_VISIBLE = 0.7  # Of the box's width and of its height.
_WELL_READ = 3.0  # A scale's score that needs no second look at the numerals.
_MOST_REREAD = 3
_REFRAMED = np.array([[1, 1.1, 0.8], [1, 1.05, 1.2]])[..., None]  # Factors on a frame's rows.
_WORTH_RETRYING = (Status.UNCLEAR_SCALE, Status.NO_NEEDLE, Status.COVERED, Status.BLURRED)
# What darkness, glare or blur may be the cause of.
_SYMPTOMS = (Status.NO_NEEDLE, Status.TWO_NEEDLES, Status.COVERED, Status.UNCLEAR_SCALE)
_RETRY_REACH = 1.4  # Radii of the scale.

_Scales = list[Scale | None] | Status


@dataclass(frozen=True)
class DialAnalysis:
    """A reading, with as much as was made out on the way to it."""

    reading: GaugeReading
    maps: DialMaps | None = None
    layout: Layout | None = None
    texts: tuple[Printed, ...] = ()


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
        size = image.shape[1], len(image)
        if dial.box:
            box = dial.box_at(size)
            if box is None:
                return [DialAnalysis(reading_of(dial, dial.box, Status.WRONG_RESOLUTION))]
            return [self.analyse(image, box, dial)]
        analyses = []
        for candidate in find_dials(self.finder, image):
            analysis = self.analyse(image, candidate.box, dial)
            if is_dial(analysis, candidate):
                analyses.append(self._second_try(image, analysis, dial))
        if (
            dial.min is not None
            and not dial.table
            and sum(x.reading.value is not None for x in analyses) > 1
        ):
            analyses = self._of_that_range(image, analyses, dial)
        if all(analysis.reading.value is None for analysis in analyses):
            # A tight crop may leave the finder too little of the dial's outline.
            whole = self.analyse(image, (0.0, 0.0, float(size[0]), float(size[1])), dial)
            analyses = [whole] if whole.reading.value is not None else analyses
        analyses = _distinct(analyses) or [DialAnalysis(reading_of(dial, None, Status.NO_DIAL))]
        boxes = [analysis.reading.box or (0, 0, 1, 1) for analysis in analyses]
        return [analyses[index] for index in reading_order(boxes)]

    def _of_that_range(
        self, image: Image, analyses: list[DialAnalysis], dial: DialSetup
    ) -> list[DialAnalysis]:
        """A range also fits a dial that is numbered in tenths of it. Prefer one that is not."""
        ends: list[set[float]] = []
        for analysis in analyses:
            own = self.analyse(image, analysis.reading.box or (0, 0, 1, 1), DialSetup()).layout
            ends.append({x.high for x in (own.scale, *own.others) if x} if own else set())
        if not any(dial.max in highs for highs in ends):
            return analyses
        return [
            DialAnalysis(reading_of(dial, analysis.reading.box, Status.RANGE_MISMATCH))
            if highs and dial.max not in highs
            else analysis
            for analysis, highs in zip(analyses, ends, strict=True)
        ]

    def _second_try(self, image: Image, first: DialAnalysis, dial: DialSetup) -> DialAnalysis:
        """A dial that was not read, in a box drawn around the scale that MacuNet saw."""
        maps = first.maps
        if maps is None or first.reading.status not in _WORTH_RETRYING:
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
        layout, texts = self._layout(image, box, maps, dial)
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
        return DialAnalysis(reading, maps, layout, texts)

    def _layout(
        self, image: Image, box: Box, maps: DialMaps, dial: DialSetup
    ) -> tuple[Layout, tuple[Printed, ...]]:
        # Text is read finer than MacuNet's input where the source has the pixels.
        is_large = maps.to_image.diagonal().max() > 1.15
        sharp = stretch_box(image, box, len(maps.crop) * 3 // 2)[0] if is_large else maps.crop
        grey = cv2.cvtColor(sharp, cv2.COLOR_BGR2GRAY)
        unaided = dial.min is None
        numerals = numeral_frames(maps.outputs["heat"][Heat.NUMERAL], maps.outputs["boxes"])
        words = word_frames(maps, grey, numerals) if unaided else numerals[:0]
        frames, zoom = np.concatenate([numerals, words]), len(grey) / len(maps.crop)
        texts: list[Printed] = []
        # MacuNet finds the axis of a text more surely than its way up.
        for way_up in (1, -1):
            turned = frames * [[1], [way_up], [way_up]]
            found = read_texts(self.text, grey, turned, len(numerals), zoom)
            texts += self._reread(found, grey, zoom) if unaided else found
            scales = _scales(maps, texts, dial)
            if _score(scales) >= min(_WELL_READ, 0.7 * len(numerals)):
                break
        if isinstance(scales, Status):
            return Layout(maps.face, maps.ends, fault=scales), tuple(texts)
        chosen, fault = _choose(scales, dial.unit) if unaided else (0, Status.OK)
        scale = scales[chosen] if fault == Status.OK else None
        others = tuple(other for other in scales if other and other is not scale)
        scale = scale and replace(scale, unit=dial.unit or scale.unit)
        return Layout(maps.face, maps.ends, scale, others, fault), tuple(texts)

    def _reread(self, texts: list[Printed], grey: Array, zoom: float) -> list[Printed]:
        """With each likely unit or multiplier read in several frames, and the chances averaged."""
        doubtful = [n for n, text in enumerate(texts) if needs_second_look(text)][:_MOST_REREAD]
        frames = np.reshape([texts[n].frame * _REFRAMED for n in doubtful], (-1, 3, 2))
        again = iter(read_texts(self.text, grey, frames, 0, zoom))
        for index in doubtful:
            texts[index] = texts[index].merged([next(again) for _ in _REFRAMED])
        return texts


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
    return len(rims) == 2 and math.dist(rims[0][0], rims[1][0]) < 0.15 * math.dist(*rims[1])


def is_dial(analysis: DialAnalysis, candidate: Candidate) -> bool:
    if candidate.score < LIKELY:
        return analysis.reading.value is not None or analysis.reading.fraction is not None
    if candidate.score < SURE:
        maps = analysis.maps
        return maps is not None and maps.seen_share(*maps.ends.span()) > 0.5
    return analysis.reading.status != Status.NO_DIAL


def _scales(maps: DialMaps, texts: list[Printed], dial: DialSetup) -> _Scales:
    if dial.table:
        tabled = tabled_scale(dial.table, landmarks(maps, texts), dial.unit)
        return tabled if isinstance(tabled, Status) else [tabled]
    if dial.min is None or dial.max is None:
        return survey(maps, texts, parse_unit(dial.unit))
    low, high = dial.min, dial.max
    marks = place_numerals(texts, maps.majors, maps.face, maps.ends)
    graduation = graduate(marks, maps.ends, low, high)
    if isinstance(graduation, Status) or graduation.score < _WELL_READ:
        for ends in other_ends(marks, maps.ends, low, high):
            second = graduate(place_numerals(texts, maps.majors, maps.face, ends), ends, low, high)
            if not isinstance(second, Status) and second.score >= _WELL_READ + 0.5:
                return [Scale(second, low, high)]
    return graduation if isinstance(graduation, Status) else [Scale(graduation, low, high)]


def _score(scales: _Scales) -> float:
    return -1 if isinstance(scales, Status) or not scales[0] else scales[0].graduation.score


def _choose(scales: list[Scale | None], unit: str | None) -> tuple[int, Status]:
    """Which scale is the record's, or why none is."""
    wanted = parse_unit(unit)
    if wanted and any(scales):
        units = [scale.unit if scale else None for scale in scales]
        if wanted.name not in units:
            return 0, Status.UNIT_MISMATCH
        return units.index(wanted.name), Status.OK
    if unit and (len(scales) > 1 or (scales[0] and scales[0].unit)):
        return 0, Status.UNIT_MISMATCH
    return 0, Status.OK if scales[0] else Status.UNCLEAR_SCALE
