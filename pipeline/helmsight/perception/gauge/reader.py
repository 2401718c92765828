"""One picture to the readings of its dials."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.results import OK, Box, GaugeReading
from helmsight.core.units import parse_unit
from helmsight.perception.gauge.faults import diagnose
from helmsight.perception.gauge.finder import LIKELY, SURE, Candidate, find_dials, reading_order
from helmsight.perception.gauge.graduation import Scale, graduate
from helmsight.perception.gauge.layout import other_ends, place_numerals
from helmsight.perception.gauge.legend import needs_second_look
from helmsight.perception.gauge.look import Look, look_at
from helmsight.perception.gauge.maps import Heat, stretch_box
from helmsight.perception.gauge.readout import Layout, reading_of
from helmsight.perception.gauge.survey import survey
from helmsight.perception.gauge.table import landmarks, tabled_scale
from helmsight.perception.gauge.text import Printed, numeral_frames, read_texts
from helmsight.perception.gauge.words import word_frames

_SMALLEST_PX = 40
_LEAST_VISIBLE = 0.7  # Of the box's width and of its height.
_WELL_READ = 3.0  # A scale's score that needs no second look at the numerals.
_MOST_REREAD = 3
_REFRAMED = np.array([[1, 1.1, 0.8], [1, 1.05, 1.2]])[..., None]  # Factors on a frame's rows.
_WORTH_RETRYING = ("unclear_scale", "no_needle", "covered", "blurred")
_RETRY_REACH = 1.4  # Radii of the scale.

_Scales = list[Scale | None] | str


@dataclass(frozen=True)
class Study:
    """A reading, with as much as was made out on the way to it."""

    reading: GaugeReading
    look: Look | None = None
    layout: Layout | None = None
    texts: tuple[Printed, ...] = ()


@dataclass(frozen=True)
class DialReader:
    finder: Engine
    macunet: Engine
    text: Engine

    @classmethod
    def open(cls, engine: Callable[[str], Engine]) -> "DialReader":
        return cls(*map(engine, ("finder", "macunet", "text")))

    def read(self, image: Image, dial: DialSetup) -> list[Study]:
        """The dial in its box. With no box: every dial, in reading order, or one `no_dial`."""
        size = image.shape[1], len(image)
        if dial.box:
            box = dial.box_at(size)
            if box is None:
                return [Study(reading_of(dial, dial.box, "wrong_resolution"))]
            return [self.study(image, box, dial)]
        studies = []
        for candidate in find_dials(self.finder, image):
            study = self.study(image, candidate.box, dial)
            if is_dial(study, candidate):
                studies.append(self._second_try(image, study, dial))
        if (
            dial.min is not None
            and not dial.table
            and sum(x.reading.value is not None for x in studies) > 1
        ):
            studies = self._of_that_range(image, studies, dial)
        if all(study.reading.value is None for study in studies):
            # A tight crop may leave the finder too little of the dial's outline.
            whole = self.study(image, (0.0, 0.0, float(size[0]), float(size[1])), dial)
            studies = [whole] if whole.reading.value is not None else studies
        studies = _distinct(studies) or [Study(reading_of(dial, None, "no_dial"))]
        return [studies[n] for n in reading_order([s.reading.box or (0, 0, 1, 1) for s in studies])]

    def _of_that_range(self, image: Image, studies: list[Study], dial: DialSetup) -> list[Study]:
        """A range also fits a dial that is numbered in tenths of it. Prefer one that is not."""
        ends: list[set[float]] = []
        for study in studies:
            own = self.study(image, study.reading.box or (0, 0, 1, 1), DialSetup()).layout
            ends.append({x.high for x in (own.scale, *own.others) if x} if own else set())
        if not any(dial.max in highs for highs in ends):
            return studies
        return [
            Study(reading_of(dial, study.reading.box, "range_mismatch"))
            if highs and dial.max not in highs
            else study
            for study, highs in zip(studies, ends, strict=True)
        ]

    def _second_try(self, image: Image, first: Study, dial: DialSetup) -> Study:
        """A dial that was not read, in a box drawn around the scale that MacuNet saw."""
        look = first.look
        if look is None or first.reading.status not in _WORTH_RETRYING:
            return first
        angles = np.linspace(*look.ends.span(), 16)
        points = np.vstack([look.face.pixels(angles, _RETRY_REACH), look.face.pixels(angles, 0.2)])
        points = (points @ look.to_image[:, :2] + look.to_image[:, 2]).clip(0, image.shape[1::-1])
        second = self.study(image, (*points.min(0).tolist(), *points.max(0).tolist()), dial)
        if second.reading.value is None:
            return first
        return replace(second, reading=replace(second.reading, box=first.reading.box))

    def study(self, image: Image, box: Box, dial: DialSetup) -> Study:
        visible = np.minimum(box[2:], image.shape[1::-1]) - np.maximum(box[:2], 0)
        if (visible < _LEAST_VISIBLE * np.subtract(box[2:], box[:2])).any():
            return Study(reading_of(dial, box, "box_outside"))
        if visible.min() < _SMALLEST_PX:
            return Study(reading_of(dial, box, "too_small"))
        crop, to_image = stretch_box(image, box, self.macunet.input_shape[1])
        look = look_at(self.macunet, crop, to_image)
        if look is None:
            return Study(reading_of(dial, box, diagnose(crop, "no_dial")))
        layout, texts = self._layout(image, box, look, dial)
        pointer = look.pointer
        if layout.fault == "no_dial":
            return Study(reading_of(dial, box, "no_dial"))
        if isinstance(pointer, str):
            reading = reading_of(dial, box, pointer)
        elif look.is_covered(*layout.graduation.ends_rad()):
            reading = reading_of(dial, box, "covered" if layout.scale else layout.fault)
        else:
            reading = layout.read(dial, box, look.to_image, pointer.angle_rad, pointer.sd_rad)
        if reading.status in ("no_needle", "two_needles", "covered", "unclear_scale"):
            cause = diagnose(look.crop, reading.status)
            reading = reading if cause == reading.status else reading_of(dial, box, cause)
        return Study(reading, look, layout, texts)

    def _layout(
        self, image: Image, box: Box, look: Look, dial: DialSetup
    ) -> tuple[Layout, tuple[Printed, ...]]:
        # Text is read finer than MacuNet's input where the source has the pixels.
        is_large = look.to_image.diagonal().max() > 1.15
        sharp = stretch_box(image, box, len(look.crop) * 3 // 2)[0] if is_large else look.crop
        grey = cv2.cvtColor(sharp, cv2.COLOR_BGR2GRAY)
        unaided = dial.min is None
        numerals = numeral_frames(look.maps["heat"][Heat.NUMERAL], look.maps["boxes"])
        words = word_frames(look, grey, numerals) if unaided else numerals[:0]
        frames, zoom = np.concatenate([numerals, words]), len(grey) / len(look.crop)
        texts: list[Printed] = []
        # MacuNet finds the axis of a text more surely than its way up.
        for way_up in (1, -1):
            turned = frames * [[1], [way_up], [way_up]]
            found = read_texts(self.text, grey, turned, len(numerals), zoom)
            texts += self._reread(found, grey, zoom) if unaided else found
            scales = _scales(look, texts, dial)
            if _score(scales) >= min(_WELL_READ, 0.7 * len(numerals)):
                break
        if isinstance(scales, str):
            return Layout(look.face, look.ends, fault=scales), tuple(texts)
        chosen, fault = _choose(scales, dial.unit) if unaided else (0, OK)
        scale = scales[chosen] if fault == OK else None
        others = tuple(other for other in scales if other and other is not scale)
        scale = scale and replace(scale, unit=dial.unit or scale.unit)
        return Layout(look.face, look.ends, scale, others, fault), tuple(texts)

    def _reread(self, texts: list[Printed], grey: Array, zoom: float) -> list[Printed]:
        """With each likely unit or multiplier read in several frames, and the chances averaged."""
        doubtful = [n for n, text in enumerate(texts) if needs_second_look(text)][:_MOST_REREAD]
        frames = np.reshape([texts[n].frame * _REFRAMED for n in doubtful], (-1, 3, 2))
        again = iter(read_texts(self.text, grey, frames, 0, zoom))
        for index in doubtful:
            texts[index] = texts[index].merged([next(again) for _ in _REFRAMED])
        return texts


def _distinct(studies: list[Study]) -> list[Study]:
    """Of those that saw one pivot from different boxes, the first that has a value."""
    kept: list[Study] = []
    for study in sorted(studies, key=lambda study: study.reading.value is None):
        if not any(_same_pivot(study.look, other.look) for other in kept):
            kept.append(study)
    return kept


def _same_pivot(*looks: Look | None) -> bool:
    rims = [
        x.face.pixels(np.zeros(2), np.arange(2)) @ x.to_image[:, :2] + x.to_image[:, 2]
        for x in looks
        if x
    ]
    return len(rims) == 2 and math.dist(rims[0][0], rims[1][0]) < 0.15 * math.dist(*rims[1])


def is_dial(study: Study, candidate: Candidate) -> bool:
    if candidate.score < LIKELY:
        return study.reading.value is not None or study.reading.fraction is not None
    if candidate.score < SURE:
        return study.look is not None and study.look.seen_share(*study.look.ends.span()) > 0.5
    return study.reading.status != "no_dial"


def _scales(look: Look, texts: list[Printed], dial: DialSetup) -> _Scales:
    if dial.table:
        tabled = tabled_scale(dial.table, landmarks(look, texts), dial.unit)
        return tabled if isinstance(tabled, str) else [tabled]
    if dial.min is None or dial.max is None:
        return survey(look, texts, parse_unit(dial.unit))
    low, high = dial.min, dial.max
    marks = place_numerals(texts, look.majors, look.face, look.ends)
    graduation = graduate(marks, look.ends, low, high)
    if isinstance(graduation, str) or graduation.score < _WELL_READ:
        for ends in other_ends(marks, look.ends, low, high):
            second = graduate(place_numerals(texts, look.majors, look.face, ends), ends, low, high)
            if not isinstance(second, str) and second.score >= _WELL_READ + 0.5:
                return [Scale(second, low, high)]
    return graduation if isinstance(graduation, str) else [Scale(graduation, low, high)]


def _score(scales: _Scales) -> float:
    return -1 if isinstance(scales, str) or not scales[0] else scales[0].graduation.score


def _choose(scales: list[Scale | None], unit: str | None) -> tuple[int, str]:
    """Which scale is the record's, or why none is."""
    wanted = parse_unit(unit)
    if wanted and any(scales):
        units = [scale.unit if scale else None for scale in scales]
        return (units.index(wanted.name), OK) if wanted.name in units else (0, "unit_mismatch")
    if unit and (len(scales) > 1 or (scales[0] and scales[0].unit)):
        return 0, "unit_mismatch"
    return 0, OK if scales[0] else "unclear_scale"
