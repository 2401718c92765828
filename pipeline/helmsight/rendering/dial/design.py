"""Random instruments: a housing, one or two scales, a needle and the clutter around them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.housing import Kind, random_housing
from helmsight.rendering.dial.marks import Mark, Shape, Text, disc, polar
from helmsight.rendering.dial.needles import Needle, hair_needle, random_needle, random_red
from helmsight.rendering.dial.ornaments import random_label, random_ornaments
from helmsight.rendering.dial.scales import PrintedScale, ScaleStyle, random_scale
from helmsight.rendering.dial.words import Room, random_words
from helmsight.rendering.optics import tint

_KINDS: dict[Kind, float] = {
    "round": 0.58,
    "square": 0.05,
    "corner": 0.1,
    "window": 0.11,
    "offset": 0.11,
    "bare": 0.05,
}


@dataclass(frozen=True)
class Dial:
    outline: Array
    """What a person would draw a box around."""
    under: list[Mark]
    """Painted before the needle."""
    over: list[Mark]
    scales: list[PrintedScale]
    """The outer one first."""
    words: list[Text]
    needle: Needle
    sub_dial: Array | None = None
    """The outline of a smaller dial on its face."""

    def angle_of(self, value: float) -> float:
        """Where the needle points for a value of the outer scale; beyond its ends too."""
        values, angles = self.scales[0].values, self.scales[0].angles_rad
        beyond = value - np.clip(value, values[0], values[-1])
        slope = (angles[-1] - angles[0]) / (values[-1] - values[0])
        return float(np.interp(value, values, angles) + beyond * slope)


def random_dial(rng: Generator, fonts: tuple[str, ...], kind: Kind | None = None) -> Dial:
    kind = kind or list(_KINDS)[rng.choice(len(_KINDS), p=list(_KINDS.values()))]
    face, ink, needle_colour = _palette(rng)
    first, last = _sweep(rng, kind)
    weight = rng.uniform(0.55, 0.85) if kind in ("corner", "window") else 1.0
    height = (rng.uniform(0.2, 0.34) if rng.random() < 0.12 else rng.uniform(0.075, 0.2)) * weight
    stretch = rng.uniform(0.55, 1.15) if rng.random() < 0.88 else rng.uniform(1.15, 1.7)
    font, slant = fonts[rng.integers(len(fonts))], rng.uniform(0.1, 0.35) * (rng.random() < 0.06)
    spacing = int(rng.integers(1, 6))
    lettering = Text("0", np.zeros(2), height, ink, font, 0, stretch, spacing, slant)
    outside = rng.random() < (0.17 if kind == "round" and abs(last - first) > 2.4 else 0.7)
    style = ScaleStyle(
        lettering,
        ticks_inward=outside == (rng.random() < 0.2),
        numerals_inside=not outside,
        tangential=rng.random() < (0.4 if kind in ("window", "offset", "bare") else 0.1),
        weight=weight,
        uneven_odds=0.6 if kind == "corner" else 0.08,
    )
    scales = _scales(rng, first, last, style)
    outline, centre, under, over = random_housing(
        rng, kind, (first, last), scales[0].extent[1], face
    )
    under += random_ornaments(rng, scales, face, lettering)
    under += [mark for scale in scales for mark in (*scale.marks, *scale.numerals)]
    small = None
    if kind in ("round", "offset") and rng.random() < (0.4 if abs(last - first) < 4.4 else 0.04):
        marks, small = _sub_dial(rng, style, needle_colour, centre, (first + last) / 2)
        under += marks
    hub, covers = _hub(rng, face, needle_colour, min(0.6, scales[-1].extent[0] - 0.03))
    hidden = [
        mark.polygons for mark in over + hub if isinstance(mark, Shape) and mark.polygons.ndim == 2
    ]
    if small is not None:
        hidden.append(small)
    elif 3.5 < abs(last - first) < 5 and rng.random() < 0.2:
        marks, label = random_label(rng, lettering, (first + last) / 2 + np.pi)
        (over if rng.random() < 0.5 else under).extend(marks)
        hidden.append(label)
    words = random_words(rng, scales, lettering, fonts, Room(outline, hidden))
    under += words
    length = rng.uniform(0.93, 1.08) if covers or rng.random() < 0.72 else rng.uniform(0.72, 0.95)
    length *= rng.uniform(1, 1.15) if outside and rng.random() < 0.3 else 1
    if rng.random() < {"window": 0.5, "corner": 0.15}.get(kind, 0.02):
        needle = hair_needle(rng, random_red(rng) if rng.random() < 0.5 else needle_colour, face)
    else:
        needle = random_needle(rng, needle_colour, length, weight**2)
    if kind in ("corner", "window"):
        over = hub + over if rng.random() < 0.3 else over
        return Dial(outline, under, over, scales, words, needle)
    return Dial(outline, under, over + hub, scales, words, needle, small)


def _palette(rng: Generator) -> tuple[Array, Array, Array]:
    """Face, ink and needle."""
    style = rng.random()
    if style < 0.68:
        face, ink = tint(rng, 165, 255, 6), tint(rng, 0, 75)
    elif style < 0.73:
        face, ink = rng.uniform([40, 110, 140], [200, 230, 250]), tint(rng, 0, 50)
    elif style < 0.75:
        face, ink = rng.uniform(20, 170, 3), tint(rng, 200, 255)
    elif style < 0.94:
        face, ink = tint(rng, 0, 85, 9), tint(rng, 180, 255)
    else:
        face, ink = (
            tint(rng, 0, 45),
            rng.permutation([255, rng.uniform(40, 255), rng.uniform(20, 200)]),
        )
    if rng.random() < 0.03:
        return face, ink, rng.permutation([rng.uniform(160, 255), rng.uniform(0, 220), 20])
    if rng.random() < (0.2 if face.mean() > 128 else 0.4):
        return (
            face,
            ink,
            random_red(rng) + np.array([0, rng.uniform(0, 90) * (rng.random() < 0.3), 0]),
        )
    return face, ink, np.clip(ink + rng.normal(0, 12) + rng.normal(0, 8, 3), 0, 255)


def _sweep(rng: Generator, kind: Kind) -> tuple[float, float]:
    """The angles of the minimum and the maximum."""
    middle = 0.0
    if kind == "corner":
        sweep, middle = rng.uniform(84, 94), -45.0
    elif kind == "window":
        sweep = rng.uniform(65, 115)
    elif kind in ("offset", "bare"):
        sweep = rng.uniform(70, 220)
    else:
        sweep = rng.normal(270, 7) if rng.random() < 0.55 else rng.uniform(85, 335)
        sweep = 360 if rng.random() < 0.03 else sweep
        middle = 180 if sweep == 360 else rng.uniform(-90, 90) * (rng.random() < 0.14)
    if rng.random() < 0.08:
        sweep = -sweep
        middle += rng.choice([0, 90, 180]) * (kind in ("round", "offset", "bare"))
    return float(np.radians(middle - sweep / 2)), float(np.radians(middle + sweep / 2))


def _scales(rng: Generator, first: float, last: float, style: ScaleStyle) -> list[PrintedScale]:
    if rng.random() > 0.27 or style.lettering.height > 0.17:
        return [random_scale(rng, first, last, style)]
    if rng.random() < 0.45:
        style = replace(style, numerals_inside=False, ticks_inward=False)
    colours = [
        style.lettering.colour,
        random_red(rng) if rng.random() < 0.6 else style.lettering.colour,
    ]
    if rng.random() < 0.2:
        colours.reverse()
    lettering = replace(style.lettering, colour=colours[0])
    outer = random_scale(rng, first, last, replace(style, lettering=lettering))
    lettering = replace(lettering, colour=colours[1], height=lettering.height * rng.uniform(0.6, 1))
    inward = not style.numerals_inside or rng.random() < 0.6
    inner_style = replace(
        style,
        lettering=lettering,
        radius=outer.extent[0] - rng.uniform(0.04, 0.08) - (0 if inward else 0.05),
        ticks_inward=inward,
        numerals_inside=True,
        weight=style.weight * 0.8,
    )
    short = rng.uniform(0, 0.09, 2) * (rng.random(2) < (0.35, 0.8)) * (last - first)
    return [outer, random_scale(rng, first + short[0], last - short[1], inner_style)]


def _sub_dial(
    rng: Generator, style: ScaleStyle, colour: Array, centre: Array, opposite_rad: float
) -> tuple[list[Mark], Array]:
    """Its marks, and the outline of what is printed."""
    size, reach = rng.uniform(0.25, 0.58), rng.uniform(0.6, 1.9)
    reach = rng.uniform(1.3, 1.8) if size > 0.42 and rng.random() < 0.6 else reach
    lettering = replace(style.lettering, height=rng.uniform(0.1, 0.22))
    hanging = reach < 1
    first, last = opposite_rad + np.pi * hanging + np.array([-reach, reach])
    scale = random_scale(rng, first, last, replace(style, lettering=lettering, weight=1.4))
    needle = random_needle(rng, colour, 1.0, 1.6).at(rng.uniform(first, last), np.zeros(2))
    centre = centre + polar(opposite_rad, size - 1 if hanging else -0.6 - 0.25 * size)
    arc = polar(np.linspace(first, last, 16), scale.extent[1])
    marks: list[Mark] = [
        replace(mark, polygons=mark.polygons * size + centre)
        if isinstance(mark, Shape)
        else replace(mark, centre=mark.centre * size + centre, height=mark.height * size)
        for mark in (*scale.marks, *scale.numerals, *needle, Shape(disc((0, 0), 0.14), colour))
    ]
    return marks, np.vstack([arc, polar((first + last) / 2 + np.pi, 0.2)]) * size + centre


def _hub(rng: Generator, face: Array, colour: Array, room: float) -> tuple[list[Mark], bool]:
    """The hub, and whether it is a plate that hides most of the needle."""
    if room > 0.3 and rng.random() < 0.13:
        radius = rng.uniform(0.22, room)
        plate = (
            np.clip(face + rng.normal(0, 15), 0, 255) if rng.random() < 0.5 else tint(rng, 0, 90)
        )
        return [
            Shape(disc((0, 0), radius + 0.01), plate * 0.7),
            Shape(disc((0, 0), radius), plate),
        ], True
    radius = rng.uniform(0.04, 0.2 if rng.random() < 0.25 else 0.13)
    marks: list[Mark] = [
        Shape(disc((0, 0), radius), colour if rng.random() < 0.7 else tint(rng, 0, 220))
    ]
    for share in (0.6, 0.25)[: rng.integers(3)]:
        marks.append(Shape(disc((0, 0), radius * share), tint(rng, 20, 240, 25)))
    return marks, False
