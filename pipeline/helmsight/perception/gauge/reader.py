"""One picture and one dial's box to a reading."""

from dataclasses import replace

import cv2
import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.results import Box, GaugeReading
from helmsight.perception.gauge.face import Face, fit_face
from helmsight.perception.gauge.faults import diagnose, scale_is_hidden
from helmsight.perception.gauge.graduation import Graduation, graduate
from helmsight.perception.gauge.layout import other_ends, place_numerals, seen_ends
from helmsight.perception.gauge.maps import Heat, stretch_box
from helmsight.perception.gauge.numerals import Numeral, numeral_frames, read_numerals
from helmsight.perception.gauge.peaks import peaks
from helmsight.perception.gauge.pointer import Pointer, find_pointer

_SMALLEST_PX = 40
_LEAST_VISIBLE = 0.7  # Of the box's width and of its height.
_MOST_MISFIT = 0.09
_MOST_SD = 0.02  # Of the span.
_WELL_READ = 3.0  # A chain's score that needs no second look at the numerals.

# A needle this little past an end is on its stop pin, or within the reading's own error.
_PIN_SHARE = 0.03
_PAST_MAX_SHARE = 0.012

_MESSAGES = {
    "no_range": "Give the dial's min and max to get a value.",
    "box_outside": "The box reaches outside the picture. Correct it for this resolution.",
    "range_mismatch": "The dial's numerals do not fit the min and max given. Check them.",
}


class DialReader:
    def __init__(self, macunet: Engine, numerals: Engine) -> None:
        self._macunet, self._numerals = macunet, numerals

    def read(self, image: Image, dial: DialSetup) -> GaugeReading:
        height, width = image.shape[:2]
        box = dial.box or (0, 0, width, height)
        blank = GaugeReading(name=dial.name, box=box, min=dial.min, max=dial.max, unit=dial.unit)
        visible = np.minimum(box[2:], (width, height)) - np.maximum(box[:2], 0)
        if (visible < _LEAST_VISIBLE * np.subtract(box[2:], box[:2])).any():
            found: GaugeReading | str = "box_outside"
        elif visible.min() < _SMALLEST_PX:
            found = "too_small"
        else:
            found = self._measure(image, box, blank)
        if isinstance(found, str):
            return replace(blank, status=found, message=_MESSAGES.get(found))
        return found

    def _measure(self, image: Image, box: Box, blank: GaugeReading) -> GaugeReading | str:
        crop, to_image = stretch_box(image, box, self._macunet.input_shape[1])
        maps = {name: batch[0] for name, batch in self._macunet.run(crop[None]).items()}
        heat = maps["heat"]
        pivots, _ = peaks(heat[Heat.PIVOT], 0.1, 1)
        face = fit_face(heat[Heat.RIDGE], pivots[0], to_image.diagonal()) if len(pivots) else None
        if face is None or face.misfit > _MOST_MISFIT:
            return diagnose(crop, "no_dial")
        pointer = find_pointer(crop, heat[Heat.TIP], maps["masks"][1], face)
        if isinstance(pointer, str):
            return diagnose(crop, pointer)
        if blank.min is None or blank.max is None:
            return "no_range"

        # Numerals are read finer than MacuNet's input where the source has the pixels.
        is_large = to_image.diagonal().max() > 1.15
        sharp = stretch_box(image, box, len(crop) * 3 // 2)[0] if is_large else crop
        grey = cv2.cvtColor(sharp, cv2.COLOR_BGR2GRAY)
        graduation = self._graduate(grey, len(grey) / len(crop), maps, face, blank.min, blank.max)
        if isinstance(graduation, str):
            return graduation if graduation in _MESSAGES else diagnose(crop, graduation)

        if scale_is_hidden(heat[Heat.RIDGE], face, *graduation.ends_rad()):
            return diagnose(crop, "covered")
        share, sd = graduation.share_at(pointer.angle_rad, pointer.sd_rad)
        if sd > _MOST_SD:
            return diagnose(crop, "unclear_scale")
        seen = _with_needle(blank, pointer, face, to_image)
        if not -_PIN_SHARE <= share <= 1 + _PAST_MAX_SHARE:
            return replace(seen, status="under_range" if share < 0 else "over_range")
        span = blank.max - blank.min
        return replace(seen, value=blank.min + span * min(max(share, 0.0), 1.0), sd=sd * span)

    def _graduate(
        self, grey: Array, zoom: float, maps: dict[str, Array], face: Face, low: float, high: float
    ) -> Graduation | str:
        ends = seen_ends(maps["heat"], face)
        majors, _ = peaks(maps["heat"][Heat.MAJOR], 0.25, 64)
        frames = numeral_frames(maps["heat"][Heat.NUMERAL], maps["boxes"])
        numerals: list[Numeral] = []
        # MacuNet finds the axis of a numeral more surely than its way up.
        for way_up in (1, -1):
            numerals += read_numerals(
                self._numerals, grey, frames * [[1], [way_up], [way_up]], zoom
            )
            marks = place_numerals(numerals, majors, face, ends)
            graduation = graduate(marks, ends, low, high)
            if _score(graduation) >= min(_WELL_READ, 0.7 * len(frames)):
                break
            for other in other_ends(marks, ends, low, high):
                second = graduate(place_numerals(numerals, majors, face, other), other, low, high)
                if _score(second) >= _WELL_READ + 0.5:
                    return second
        return graduation


def _score(graduation: Graduation | str) -> float:
    return -1 if isinstance(graduation, str) else graduation.score


def _with_needle(
    blank: GaugeReading, pointer: Pointer, face: Face, to_image: Array
) -> GaugeReading:
    ends = face.pixels(np.full(2, pointer.angle_rad), np.arange(2))
    pivot, tip = (ends @ to_image[:, :2] + to_image[:, 2]).tolist()
    return replace(blank, pivot=tuple(pivot), tip=tuple(tip))
