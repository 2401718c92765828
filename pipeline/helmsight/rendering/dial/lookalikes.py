"""Things that are found near dials, or look like them, and have no value to read."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.design import Dial
from helmsight.rendering.dial.marks import Mark, Shape, Text, band, bars, disc, polar, rectangle
from helmsight.rendering.dial.needles import Needle, random_needle
from helmsight.rendering.optics import tint

_CENTRE = (0.0, 0.0)
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")


def _around(count: int) -> Array:
    return np.arange(1, count + 1) * 2 * np.pi / count


def _any_colour(rng: Generator) -> Array:
    return tint(rng, 0, 255, 70 if rng.random() < 0.3 else 6)


def _clock(rng: Generator, font: str) -> list[Mark]:
    face, ink = (tint(rng, 190, 255), tint(rng, 0, 60))[:: 1 if rng.random() < 0.8 else -1]
    marks: list[Mark] = [
        Shape(disc(_CENTRE, 1), _any_colour(rng)),
        Shape(disc(_CENTRE, rng.uniform(0.87, 0.97)), face),
        Shape(bars(_around(60), 0.8, 0.85, 0.01), ink),
        Shape(bars(_around(12), rng.uniform(0.72, 0.79), 0.85, 0.025), ink),
    ]
    style, height = rng.random(), rng.uniform(0.1, 0.17)
    for hour, angle in enumerate(_around(12), 1):
        if style < 0.75 or (style < 0.88 and hour % 3 == 0):
            text = _ROMAN[hour - 1] if style < 0.12 else str(hour)
            marks.append(Text(text, polar(angle, 0.62), height, ink, font))
    for length, weight in [(0.45, 1.2), (0.75, 0.9), (0.8, 0.2)][: rng.integers(2, 4)]:
        marks += random_needle(rng, ink, length, weight).at(rng.uniform(0, 7), np.zeros(2))
    return [*marks, Shape(disc(_CENTRE, 0.05), ink)]


def _porthole(rng: Generator, _: str) -> list[Mark]:
    metal, glass = _any_colour(rng), rng.uniform(0.55, 0.8)
    bolts = polar(_around(int(rng.integers(3, 17))), (1 + glass) / 2)
    level = rng.uniform(0.8, 2.2)
    return [
        Shape(disc(_CENTRE, 1), metal),
        Shape(disc(_CENTRE, glass + 0.04), metal / 2),
        Shape(disc(_CENTRE, glass), _any_colour(rng)),
        Shape(polar(np.linspace(level, 2 * np.pi - level, 24), glass), _any_colour(rng)),
        *(Shape(disc(bolt, 0.05), metal / 3) for bolt in bolts),
    ]


def _wheel(rng: Generator, _: str) -> list[Mark]:
    metal, rim = _any_colour(rng), rng.uniform(0.6, 0.92)
    count = int(rng.choice([3, 4, 5, 6, 8, 12, 24, 36]))
    return [
        Shape(disc(_CENTRE, 1), metal if rng.random() < 0.5 else tint(rng, 0, 50)),
        Shape(disc(_CENTRE, rim), _any_colour(rng)),
        Shape(bars(_around(count), 0.1, rim, rng.uniform(0.3, 1) / count), metal),
        Shape(disc(_CENTRE, rng.uniform(0.12, 0.3)), metal * 0.8),
    ]


def _fan(rng: Generator, _: str) -> list[Mark]:
    blades, wire, count = _any_colour(rng), _any_colour(rng), int(rng.integers(3, 10))
    sweep = rng.uniform(2, 5) / count
    return [
        Shape(disc(_CENTRE, 1), wire),
        Shape(disc(_CENTRE, 0.94), _any_colour(rng)),
        *(Shape(band(start, start + sweep, 0.15, 0.88), blades) for start in _around(count)),
        *(Shape(band(0, 6.3, r, r + 0.02), wire) for r in np.linspace(0.3, 0.8, rng.integers(6))),
        Shape(bars(_around(int(rng.integers(4, 40))), 0.2, 0.95, 0.015), wire),
        Shape(disc(_CENTRE, 0.25), blades * 0.7),
    ]


def _lamp_or_knob(rng: Generator, _: str) -> list[Mark]:
    colour = rng.choice([30, 120, 240], 3) if rng.random() < 0.6 else _any_colour(rng)
    grip = bars(rng.uniform(0, 7, 1), -0.8, 0.8, 0.35)
    shine = disc(rng.normal(0, 0.15, 2), rng.uniform(0.1, 0.5))
    return [
        Shape(disc(_CENTRE, 1), tint(rng, 0, 230)),
        Shape(disc(_CENTRE, rng.uniform(0.65, 0.92)), colour),
        Shape(grip, colour / 3) if rng.random() < 0.4 else Shape(shine, (colour + 400) / 2.6),
    ]


def _display(rng: Generator, font: str) -> list[Mark]:
    """A digital meter, or a name plate. It fills the square around the unit circle."""
    case, window = _any_colour(rng), _any_colour(rng)
    half, rows = rng.uniform([0.65, 0.3], 0.9), int(rng.integers(1, 6))
    middle = (half[1] - 0.9) * rng.random()
    marks: list[Mark] = [
        Shape(rectangle(_CENTRE, 1, 1), case),
        Shape(rectangle((0, middle), *half), window),
    ]
    for row in np.linspace(-1, 1, 2 * rows + 1)[1::2]:
        height = min(half[1] / rows * rng.uniform(0.6, 1.4), 0.4)
        text = "".join(rng.choice(list("0123456789.-ABCDEKMV"), int(1.4 * half[0] / height) + 1))
        centre = np.array([0, middle + row * half[1]])
        marks.append(Text(text, centre, height, (window + 128) % 256, font))
    for x in np.linspace(-0.6, 0.6, rng.integers(6) * (half[1] < 0.6)):
        marks.append(Shape(rectangle((x, 0.75), 0.1, 0.08), (case + 90) % 256))
    return marks


def _sticker(rng: Generator, font: str) -> list[Mark]:
    """A round calibration label: a border, small print along it, and lines to write on."""
    paper, ink, border = tint(rng, 150, 255), tint(rng, 20, 110, 25), rng.uniform(0.75, 0.92)
    marks: list[Mark] = [
        Shape(disc(_CENTRE, 1), paper),
        Shape(band(0, 6.3, border, rng.uniform(0.94, 1)), rng.uniform(20, 190, 3)),
    ]
    letters, height = list("0123456789ABCDEGKMNORS"), rng.uniform(0.07, 0.16)
    for angle in np.arange(-1.2, 1.2, 1.3 * height):
        marks.append(
            Text(rng.choice(letters), polar(angle, border - height), height, ink, font, angle)
        )
    for y in np.linspace(-0.1, 0.5, rng.integers(2, 5)):
        text = "".join(rng.choice(letters, rng.integers(2, 7)))
        marks.append(Text(text, np.array([rng.normal(0, 0.1), y - height]), height, ink, font))
        marks.append(Shape(rectangle((0, y), (border**2 - y**2) ** 0.5, 0.008), ink))
    return marks


LOOKALIKES: dict[str, Callable[[Generator, str], list[Mark]]] = {
    "clock": _clock,
    "porthole": _porthole,
    "wheel": _wheel,
    "fan": _fan,
    "lamp": _lamp_or_knob,
    "display": _display,
    "sticker": _sticker,
}


def lookalike(rng: Generator, kind: str, font: str) -> Dial:
    """One of `LOOKALIKES`, as a dial with no scale and no needle."""
    outline = rectangle(_CENTRE, 1, 1) if kind == "display" else disc(_CENTRE, 1)
    return Dial(outline, LOOKALIKES[kind](rng, font), [], [], [], Needle([]))
