"""What a dial carries that is neither scale, needle nor unit."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.marks import Mark, Shape, Text, band, bars, disc, polar, rectangle
from helmsight.rendering.dial.needles import random_red
from helmsight.rendering.dial.scales import PrintedScale
from helmsight.rendering.optics import tint

_SMALL_PRINT = list("ABCDEFGHIKLMNOPRSTUVWY0123456789 .-")


def random_ornaments(
    rng: Generator, scales: list[PrintedScale], face: Array, lettering: Text
) -> list[Mark]:
    """Rings, screws, logos and the stop pin."""
    marks: list[Mark] = []
    ink = lettering.colour
    room = max(scales[-1].extent[0], 0.25)
    if rng.random() < 0.2:
        radius, start = room * rng.uniform(0.5, 1), rng.uniform(0, 7)
        ring = band(start, start + rng.uniform(3, 6.3), radius * rng.uniform(0.7, 0.98), radius)
        marks.append(Shape(ring, (face + rng.uniform(0, 255, 3) * 2) / 3))
    if rng.random() < 0.4:
        place, metal = rng.uniform([0.15, -0.1], [0.4, 0.35]), tint(rng, 40, 200, 25)
        for centre in (place, place * (-1, 1)):
            marks += [
                Shape(disc(centre, 0.05), metal),
                Shape(rectangle(centre, 0.04, 0.006), metal / 3),
            ]
    if rng.random() < 0.3:
        centre, size = (
            np.array([rng.normal(0, 0.1), rng.uniform(-0.4, 0.6)]),
            rng.uniform(0.05, 0.15),
        )
        marks.append(
            Shape(band(0, 6.3, size * 0.85, size) * (rng.uniform(1, 1.6), 1) + centre, ink)
        )
    if rng.random() < 0.2:
        centre = np.array([rng.normal(0, 0.15), rng.uniform(0.25, 0.7)])
        marks.append(
            Shape(rectangle(centre, *rng.uniform(0.03, [0.3, 0.1])), rng.uniform(0, 255, 3))
        )
    first, last = scales[0].angles_rad[[0, -1]]
    if rng.random() < 0.08:
        set_points = first + rng.random(rng.integers(1, 3)) * (last - first)
        reach, width = rng.uniform(0.85, 1), rng.uniform(0.04, 0.12)
        marks.append(Shape(bars(set_points, reach, reach + 0.2, width, 0.1), random_red(rng)))
    if rng.random() < 0.35:
        pin = polar(first - np.sign(last - first) * 0.04, rng.uniform(0.65, 0.95))
        marks.append(Shape(disc(pin, rng.uniform(0.012, 0.028)), tint(rng, 20, 180, 20)))
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.3)):
        marks += _symbol(rng, ink if rng.random() < 0.7 else rng.uniform(0, 255, 3))
    if rng.random() < 0.15:
        marks += _maker(rng, lettering, (first + last) / 2 + np.pi, scales[0].extent[1])
    return marks


def _symbol(rng: Generator, colour: Array) -> list[Mark]:
    """A warning lamp, an oil can or an approval mark."""
    centre, size = rng.normal((0, 0.1), 0.35), rng.uniform(0.04, 0.1)
    strokes = bars(rng.uniform(0, 7, 3), -size, size, size * rng.uniform(0.15, 0.6))
    return [Shape(x + centre + rng.normal(0, size / 2, 2), colour) for x in strokes]


def _maker(rng: Generator, lettering: Text, middle_rad: float, reach: float) -> list[Mark]:
    """Small print along the rim."""
    height, count = rng.uniform(0.03, 0.07), int(rng.integers(8, 22))
    angles = middle_rad + (count / 2 - np.arange(count)) * 0.8 * height / reach
    return [
        replace(
            lettering, text=x, centre=polar(a, reach - height), height=height, turn_rad=a + np.pi
        )
        for x, a in zip(rng.choice(_SMALL_PRINT, count).tolist(), angles, strict=True)
    ]


def random_label(rng: Generator, lettering: Text, opposite_rad: float) -> tuple[list[Mark], Array]:
    """A calibration sticker or an hour counter, and its outline."""
    centre = polar(opposite_rad + rng.normal(0, 0.15), rng.uniform(0.5, 0.9))
    half = rng.uniform([0.18, 0.08], [0.38, 0.24])
    is_oval = rng.random() < 0.55
    shape = disc((0, 0), 1) if is_oval else rectangle((0, 0), 1, 1)
    ground, ink = tint(rng, 0, 330, 15), rng.uniform(0, 200, 3)
    marks: list[Mark] = [
        Shape(shape * half * share + centre, colour)
        for share, colour in ((1, ground), (0.95, ink), (rng.uniform(0.75, 0.92), ground))
    ]
    rows = int(rng.integers(3, 6) if is_oval else rng.integers(1, 4))
    for row in np.linspace(-0.7, 0.7, 2 * rows + 1)[1::2]:
        height = 0.9 * half[1] / rows
        letters = _SMALL_PRINT if rows > 1 else list("0123456789")
        text = "".join(rng.choice(letters, min(int(1.6 * half[0] / height) + 1, 12)))
        place = centre + np.array([0, row * half[1]])
        marks.append(replace(lettering, text=text, centre=place, height=height, colour=ink))
    return marks, shape * half + centre
