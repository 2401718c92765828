"""Labelled dials, each spoiled in each of several ways. The same labels give the same pictures.

>>> with GaugeReader() as reader:
...     dials, _ = spoilable(reader, load_labels(folder, GaugeLabel))
...     for photo in spoiled_photos(dials):
...         print(photo.dial.name, photo.hazard, photo.outcome(photo.read_given(reader)))
"""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from helmsight import GaugeReader
from helmsight.core.arrays import Array, Box, Image
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import PAST_END
from helmsight.evaluation import spoilers
from helmsight.evaluation.datasets import DialLabel, GaugeLabel
from helmsight.evaluation.gauge import WRONG_SHARE, on_box, printed_factor
from helmsight.evaluation.spoilers import Spoiler, Target

CLEAR, SWAPPED = "clear", "another dial"
HAZARDS: dict[str, tuple[Spoiler, ...]] = {
    CLEAR: (),
    "glare": (spoilers.glare,),
    "rag": (spoilers.rag,),
    "cable": (spoilers.cable,),
    "streak": (spoilers.streak,),
    "radial streak": (spoilers.radial_streak,),
    "tape": (spoilers.tape,),
    "drag pointer": (spoilers.drag_pointer,),
    "blur": (spoilers.blur,),
    "mirror": (spoilers.mirror,),
    SWAPPED: (spoilers.another_dial,),
    "cable, then glare": (spoilers.cable, spoilers.glare),
    "drag pointer, then glare": (spoilers.drag_pointer, spoilers.glare),
    "tape, then rag": (spoilers.tape, spoilers.rag),
}

Outcome = Literal["right", "no_answer", "wrong"]
_ARC_POINTS = 33


@dataclass(frozen=True)
class LabelledDial:
    """A dial whose range and value are known."""

    name: str
    photo: GaugeLabel
    label: DialLabel
    box: Box
    low: float
    high: float
    value: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def is_near(self, value: float) -> bool:
        return abs(value - self.value) <= WRONG_SHARE * self.span

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(f"{self.name} {purpose}".encode()))


@dataclass(frozen=True)
class SpoiledPhoto:
    dial: LabelledDial
    hazard: str
    steps: tuple[Image, ...]
    """The clear photo, and the photo after each of the hazard's spoilers."""

    @property
    def image(self) -> Image:
        return self.steps[-1]

    def read_given(self, reader: GaugeReader, unit: str | None = None) -> GaugeReading:
        return reader.read(self.image, self.dial.box, self.dial.low, self.dial.high, unit)[0]

    def read_unaided(self, reader: GaugeReader) -> GaugeReading | None:
        return on_box(reader.read(self.image), self.dial.box)

    def outcome(self, reading: GaugeReading | None, *, unaided: bool = False) -> Outcome:
        """Past an end that the needle is not near is wrong too, since it moves alarms."""
        dial = self.dial
        if reading and reading.value is not None:
            value = reading.value / (printed_factor(dial.label) if unaided else 1)
            return "right" if self.hazard != SWAPPED and dial.is_near(value) else "wrong"
        if reading and (side := PAST_END.get(reading.status)):
            is_at_end = dial.is_near(dial.high if side > 0 else dial.low)
            return "no_answer" if self.hazard != SWAPPED and is_at_end else "wrong"
        return "no_answer"


def spoilable(
    reader: GaugeReader, labels: Sequence[GaugeLabel]
) -> tuple[list[tuple[LabelledDial, Target]], int]:
    """The dials whose needles can be placed, and how many others there are."""
    dials = [
        LabelledDial(
            f"{photo.image.stem}/{n}", photo, x, x.box_in(photo.read()), x.min, x.max, x.value
        )
        for photo in labels
        for n, x in enumerate(photo.dials)
        if x.min is not None and x.max is not None and x.value is not None
    ]
    placed = [
        (dial, Target(dial.box, *parts, _stranger(dial, dials)))
        for dial in dials
        if (parts := _labelled_parts(dial) or _seen_parts(reader, dial))
    ]
    return placed, len(dials) - len(placed)


def spoiled_photos(
    dials: Iterable[tuple[LabelledDial, Target]], hazards: Sequence[str] = tuple(HAZARDS)
) -> Iterator[SpoiledPhoto]:
    for dial, target in dials:
        clear = dial.photo.read()
        for hazard in hazards:
            if hazard == SWAPPED and target.stranger is None:
                continue
            steps, rng = [clear], dial.rng(hazard)
            for spoil in HAZARDS[hazard]:
                steps.append(spoil(steps[-1], target, rng))
            yield SpoiledPhoto(dial, hazard, tuple(steps))


def _labelled_parts(dial: LabelledDial) -> tuple[Array, Array, Array] | None:
    """The pivot, the tip and the scale, from the label's keypoints."""
    points, names = dial.label.keypoints or {}, ("center", "tip", "min", "max")
    if not points.keys() >= set(names):
        return None
    pivot, tip, first, last = (complex(*points[name]) for name in names)
    to_tip, sweep = np.angle(np.array([tip - pivot, last - pivot]) / (first - pivot)) % math.tau
    # The scale runs whichever way round puts the labelled value nearer to the tip.
    share, ways = (dial.value - dial.low) / dial.span, (sweep or math.tau, sweep - math.tau)
    misses = [abs(math.remainder(share * way - to_tip, math.tau)) for way in ways]
    sweep = ways[1] if misses[1] < misses[0] - 0.3 else ways[0]
    steps = np.linspace(0, 1, _ARC_POINTS)
    radii = 1 + steps * (abs(last - pivot) / abs(first - pivot) - 1)
    arc = pivot + (first - pivot) * radii * np.exp(1j * sweep * steps)
    return np.array(points["center"]), np.array(points["tip"]), np.c_[arc.real, arc.imag]


def _seen_parts(reader: GaugeReader, dial: LabelledDial) -> tuple[Array, Array, Array] | None:
    """The same from the clear photo's reading, or else from where its scale has the value."""
    image = dial.photo.read()
    for given, factor in (((dial.low, dial.high), 1.0), ((None, None), printed_factor(dial.label))):
        (reading,) = reader.read(image, dial.box, *given)
        if reading.pivot is None or reading.drawing is None:
            continue
        arc, values = reading.drawing[:, :2], reading.drawing[:, 2] / factor
        marked = sorted(np.flatnonzero(np.isfinite(values)), key=values.__getitem__)
        if reading.value is not None and dial.is_near(reading.value / factor):
            return np.array(reading.pivot), np.array(reading.tip), arc
        if marked:
            tip = arc[round(np.interp(dial.value, values[marked], marked))]
            return np.array(reading.pivot), tip, arc
    return None


def _stranger(dial: LabelledDial, dials: Sequence[LabelledDial]) -> Image | None:
    """One with other numerals. A range may be given in tens of them, so tenfold is not other."""
    others = [x for x in dials if abs(math.remainder(math.log10(x.span / dial.span), 1)) > 0.01]
    if not others:
        return None
    other = others[dial.rng("stranger").integers(len(others))]
    return spoilers.inside(other.photo.read(), other.box)
