"""One picture and one dial's box to a reading."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.results import OK, GaugeReading
from helmsight.perception.gauge.face import Face, fit_face
from helmsight.perception.gauge.maps import Heat, stretch_box
from helmsight.perception.gauge.numerals import Numeral, numeral_frames, read_numerals
from helmsight.perception.gauge.peaks import peaks
from helmsight.perception.gauge.pointer import find_pointer
from helmsight.perception.gauge.reading import Ends, Graduation, graduate
from helmsight.perception.gauge.scale import Mark

_SMALLEST_PX = 40
_MOST_MISFIT = 0.06
_MOST_SD = 0.02  # Of the span.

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
        if (visible < 0.7 * np.subtract(box[2:], box[:2])).any():
            found: GaugeReading | str = "box_outside"
        elif visible.min() < _SMALLEST_PX:
            found = "too_small"
        else:
            found = self._measure(image, blank)
        if isinstance(found, str):
            return replace(blank, status=found, message=_MESSAGES.get(found))
        return found

    def _measure(self, image: Image, blank: GaugeReading) -> GaugeReading | str:
        assert blank.box is not None
        crop, to_image = stretch_box(image, blank.box, self._macunet.input_shape[1])
        maps = self._macunet.run(crop[None])
        heat = maps["heat"][0]
        pivots, _ = peaks(heat[Heat.PIVOT], 0.1, 1)
        face = fit_face(heat[Heat.RIDGE], pivots[0], to_image.diagonal()) if len(pivots) else None
        if face is None or face.misfit > _MOST_MISFIT:
            return _blame(crop, "no_dial")
        pointer = find_pointer(heat[Heat.TIP], maps["masks"][0, 1], face)
        if isinstance(pointer, str):
            return _blame(crop, pointer)
        if blank.min is None or blank.max is None:
            return "no_range"

        start, ends = _find_ends(heat, face)
        graduation: Graduation | str = "unclear_scale"
        ticks = face.polar(peaks(heat[Heat.MAJOR], 0.25, 48)[0])
        grey = _sharp_grey(image, blank.box, crop, to_image)
        numerals: list[Numeral] = []
        for frames in _orientations(numeral_frames(heat[Heat.NUMERAL], maps["boxes"][0]), face):
            numerals += read_numerals(self._numerals, grey, frames, len(grey) / len(crop))
            graduation = graduate(
                _marks(numerals, ticks, face, start, ends), ends, blank.min, blank.max
            )
            if isinstance(graduation, Graduation) and graduation.score >= min(3, 0.7 * len(frames)):
                break
        if isinstance(graduation, str):
            return _blame(crop, graduation)

        share, sd = graduation.share_at(pointer.angle_rad - start)
        sweep = graduation.positions[-1] - graduation.positions[0]
        sd = float(np.hypot(sd, pointer.sd_rad / sweep))
        if sd > _MOST_SD:
            return _blame(crop, "unclear_scale")
        pivot, tip = (
            face.pixels(np.full(2, pointer.angle_rad), np.arange(2)) @ to_image[:, :2]
            + to_image[:, 2]
        )
        seen = replace(blank, pivot=tuple(pivot.tolist()), tip=tuple(tip.tolist()))
        if not -_PIN_SHARE <= share <= 1 + _PAST_MAX_SHARE:
            return replace(seen, status="under_range" if share < 0 else "over_range")
        span = blank.max - blank.min
        return replace(
            seen, status=OK, value=blank.min + span * min(max(share, 0), 1), sd=sd * span
        )


def _find_ends(heat: Array, face: Face) -> tuple[float, Ends]:
    """The angle of the first end, and the ends. One that is not seen gets no heat."""
    found = []
    for channel, usual in ((Heat.FIRST, -0.75 * np.pi), (Heat.LAST, 0.75 * np.pi)):
        points, heights = peaks(heat[channel], 0.03, 1)
        found.append(
            (float(face.polar(points)[0][0]), float(heights[0])) if len(points) else (usual, 0)
        )
    (first, first_heat), (last, last_heat) = found
    # Ends that all but meet belong to a full circle.
    return first, Ends((last - first - 0.4) % (2 * np.pi) + 0.4, first_heat, last_heat)


def _sharp_grey(image: Image, box: tuple[float, ...], crop: Image, to_image: Array) -> Array:
    """The dial in grey, finer than MacuNet's input where the source has the pixels."""
    if to_image.diagonal().max() > 1.15:
        crop = stretch_box(image, box, len(crop) * 3 // 2)[0]
    return cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)


def _orientations(frames: Array, face: Face) -> Iterator[Array]:
    """The numerals' frames as MacuNet turned them, then the likeliest other ways up."""
    yield frames
    yield frames * [[1], [-1], [-1]]


def _marks(
    numerals: list[Numeral], ticks: tuple[Array, Array], face: Face, start: float, ends: Ends
) -> list[Mark]:
    """Place each numeral along the scale, on the long tick that it labels if there is one."""
    legible = [n for n in numerals if n.confidence > 0.4 and "?" not in n.text]
    if not legible:
        return []
    angles, radii = face.polar(np.array([numeral.centre for numeral in legible]))
    on_tick = np.zeros(len(legible), bool)
    if len(ticks[0]):
        turns = (ticks[0] - angles[:, None] + np.pi) % (2 * np.pi) - np.pi
        distances = np.abs(turns) + 0.25 * np.maximum(np.abs(ticks[1] - radii[:, None]) - 0.2, 0)
        on_tick = distances.min(1) < min(0.035 * ends.sweep, 0.14)
        angles = angles + on_tick * turns[np.arange(len(legible)), distances.argmin(1)]
    lead = max(np.pi - ends.sweep / 2, 0.15)
    positions = (angles - start + lead) % (2 * np.pi) - lead
    return [
        Mark(numeral.text, numeral.confidence, *place)
        for numeral, *place in zip(
            legible, positions.tolist(), radii.tolist(), on_tick.tolist(), strict=True
        )
    ]


def _blame(crop: Image, reason: str) -> str:
    """Name the cause of a failure where the picture shows one."""
    quarter = len(crop) // 4
    grey = cv2.cvtColor(
        crop[quarter // 2 : -quarter // 2, quarter // 2 : -quarter // 2], cv2.COLOR_BGR2GRAY
    )
    if np.percentile(grey, 99) < 25:
        return "too_dark"
    if (reason in ("no_dial", "range_mismatch") and grey.std() < 6) or reason == "range_mismatch":
        return reason
    if (grey > 250).mean() > 0.08 and np.median(grey) < 245:
        return "glare"
    if (
        reason != "no_dial"
        and cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_32F).std() < 0.04 * grey.std()
    ):
        return "blurred"
    return reason
