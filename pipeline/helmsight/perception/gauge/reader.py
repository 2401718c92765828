"""One picture to the readings of its dials."""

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
from helmsight.perception.gauge.finder import LIKELY, Candidate, find_dials, overlap, reading_order
from helmsight.perception.gauge.graduation import Scale, graduate
from helmsight.perception.gauge.layout import other_ends, place_numerals
from helmsight.perception.gauge.legend import needs_second_look
from helmsight.perception.gauge.look import Look, look_at
from helmsight.perception.gauge.maps import Heat, stretch_box
from helmsight.perception.gauge.readout import Layout, without_value
from helmsight.perception.gauge.survey import survey
from helmsight.perception.gauge.table import landmarks, tabled_scale
from helmsight.perception.gauge.text import Printed, numeral_frames, read_texts
from helmsight.perception.gauge.words import word_frames

_SMALLEST_PX = 40
_LEAST_VISIBLE = 0.7  # Of the box's width and of its height.
_WELL_READ = 3.0  # A scale's score that needs no second look at the numerals.
_MOST_REREAD = 3
_REFRAMED = np.array([[1, 1.1, 0.8], [1, 1.05, 1.2]])[..., None]  # Factors on a frame's rows.
_SAME_DIAL = 0.3  # Overlap.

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
                return [Study(without_value(dial, dial.box, "wrong_resolution"))]
            return [self.study(image, box, dial)]
        studies = []
        for candidate in find_dials(self.finder, image):
            study = self.study(image, candidate.box, dial)
            if is_dial(study, candidate):
                studies.append(study)
        whole = (0.0, 0.0, float(size[0]), float(size[1]))
        boxes = [study.reading.box or whole for study in studies]
        unread = len(studies) == 1 and studies[0].reading.value is None
        if not studies or (unread and overlap(boxes[0], whole) > _SAME_DIAL):
            # A tight crop may leave the finder too little of the dial's outline.
            cropped = self.study(image, whole, dial)
            if cropped.reading.value is not None:
                return [cropped]
        if not studies:
            return [Study(without_value(dial, None, "no_dial"))]
        return [studies[index] for index in reading_order(boxes)]

    def study(self, image: Image, box: Box, dial: DialSetup) -> Study:
        visible = np.minimum(box[2:], image.shape[1::-1]) - np.maximum(box[:2], 0)
        if (visible < _LEAST_VISIBLE * np.subtract(box[2:], box[:2])).any():
            return Study(without_value(dial, box, "box_outside"))
        if visible.min() < _SMALLEST_PX:
            return Study(without_value(dial, box, "too_small"))
        crop, to_image = stretch_box(image, box, self.macunet.input_shape[1])
        look = look_at(self.macunet, crop, to_image)
        if look is None:
            return Study(without_value(dial, box, diagnose(crop, "no_dial")))
        layout, texts = self._layout(image, box, look, dial)
        pointer = look.pointer
        if layout.fault == "no_dial":
            return Study(without_value(dial, box, "no_dial"))
        if isinstance(pointer, str):
            reading = without_value(dial, box, pointer)
        elif look.is_covered(*layout.graduation.ends_rad()):
            reading = without_value(dial, box, "covered" if layout.scale else layout.fault)
        else:
            reading = layout.read(dial, box, look.to_image, pointer.angle_rad, pointer.sd_rad)
        if reading.status in ("no_needle", "two_needles", "covered", "unclear_scale"):
            cause = diagnose(look.crop, reading.status)
            reading = reading if cause == reading.status else without_value(dial, box, cause)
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


def is_dial(study: Study, candidate: Candidate) -> bool:
    """A faint candidate must have a needle and a scale, and a likely one only a face or a fault."""
    if candidate.score < LIKELY:
        return study.reading.value is not None or study.reading.fraction is not None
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
        units = [scale and scale.unit for scale in scales]
        return (units.index(wanted.name), OK) if wanted.name in units else (0, "unit_mismatch")
    if unit and (len(scales) > 1 or (scales[0] and scales[0].unit)):
        return 0, "unit_mismatch"
    return 0, OK if scales[0] else "unclear_scale"
