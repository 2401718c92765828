"""The printed scale of a dial: its numbers, ticks and numerals."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.marks import Mark, Shape, Text, band, bars, polar

_STEPS = [
    *(0.02, 0.05, 0.1, 0.2, 0.25, 0.4, 0.5, 1, 2, 3, 4, 5),
    *(10, 15, 20, 25, 30, 40, 50, 100, 200, 250, 500, 1000),
    *(0.01, 0.15, 0.3, 1.5, 2.5, 6, 60, 300, 400, 2000, 3000, 4000, 5000, 10000),
]
_STEP_ODDS = np.array(
    [1, 2, 5, 6, 1, 3, 7, 10, 8, 1, 3, 9, 16, 1, 14, 2, 3, 4, 7, 7, 3, 1, 3, 2, *[0.7] * 14]
)


@dataclass(frozen=True)
class PrintedScale:
    marks: list[Mark]
    numerals: list[Text]
    values: Array
    """Of the major ticks within the range, rising."""
    angles_rad: Array
    """Of those ticks."""
    majors: Array
    """Middle of every long tick, (count, 2)."""
    ticks_rad: Array
    tick_reach: tuple[float, float]
    """Inner and outer radius of the short ticks."""
    major_reach: tuple[float, float]
    extent: tuple[float, float]
    """Inner and outer radius of all that is printed."""


@dataclass(frozen=True)
class ScaleStyle:
    lettering: Text
    """A numeral whose typeface, size and colour the others copy."""
    radius: float = 1.0
    ticks_inward: bool = True
    numerals_inside: bool = True
    tangential: bool = False
    weight: float = 1.0
    """Scales the ticks' size: below 1 where the pivot is far from the scale."""
    uneven_odds: float = 0.08


def random_scale(
    rng: Generator, first_rad: float, last_rad: float, style: ScaleStyle
) -> PrintedScale:
    """A scale whose minimum is at `first_rad`; it runs anticlockwise if `last_rad` is less."""
    sweep = abs(last_rad - first_rad)
    most = int(np.clip(sweep / (2.6 * style.lettering.height), 3, 14))
    intervals = min(most, int(rng.choice([2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 7, 8, 8, 10, 10, 12, 14])))
    below_zero = rng.integers(1, intervals + 1) if rng.random() < 0.25 else 0
    if rng.random() < 0.07:
        below_zero = -rng.integers(1, 6)
    step = rng.choice(_STEPS, p=_STEP_ODDS / _STEP_ODDS.sum())
    values = (np.arange(intervals + 1) - below_zero) * step
    parts = int(rng.choice([1, 2, 2, 2, 4, 4, 5, 5, 5, 8, 10, 10, 10, 10, 20]))
    while parts % 2 == 0 and sweep / (intervals * parts) < 0.028 * style.weight:
        parts //= 2

    steps, gaps, spacing = np.arange(intervals + 1.0), np.ones(intervals), rng.random()
    if spacing < 0.03:
        values = np.outer([1, 10, 100, 1000, 10000], [1, 2, 5]).ravel()[: min(intervals, 10) + 1]
        intervals, values = len(values) - 1, values * rng.choice([0.1, 1, 1, 10])
        steps, gaps = steps[: intervals + 1], np.diff(np.log(values))
    elif spacing < 0.03 + style.uneven_odds:
        gaps = np.exp(
            np.linspace(0, rng.normal(0, 0.7), intervals) + rng.normal(0, 0.06, intervals)
        )
        gaps[0] *= rng.uniform(0.25, 1)
    elif spacing > 0.93 and parts % 5 == 0:  # As in 0, 50, 100, 150, 180.
        gaps[-1] = rng.integers(2, 5) / 5
        steps[-1], values = (
            steps[-2] + gaps[-1],
            np.append(values[:-1], values[-2] + gaps[-1] * step),
        )
    elif rng.random() < 0.2:
        gaps[0] = rng.uniform(0.5, 0.95)
    angles = first_rad + (last_rad - first_rad) * np.append(0, gaps.cumsum()) / gaps.sum()

    top = round(steps[-1] * parts)
    overrun = rng.integers(0, parts // 2 + 1, 2) * (rng.random() < 0.13 and sweep < 5)
    count = np.arange(-overrun[0], top + overrun[1] + 1)
    if rng.random() < 0.15:
        count = count[(count <= 0) | (count >= rng.uniform(0.2, 1) * parts)]
    if rng.random() < 0.08:
        count = count[count != 0]
    if rng.random() < 0.05 and len(count) > 10:
        worn = np.abs(count - rng.choice(count)) < rng.uniform(0.05, 0.15) * len(count)
        count = count[~worn | (count % (2 * parts) == 0) | (count == count[-1])]
    extended = np.concatenate([[2 * angles[0] - angles[1]], angles, [2 * angles[-1] - angles[-2]]])
    ticks = np.interp(count / parts, [-1, *steps, 2 * steps[-1] - steps[-2]], extended)
    count = np.where(count == top, intervals * parts, count)
    marks, majors, reach, major_reach = _ticks(rng, ticks, count, parts, style)
    numerals, extent = _numerals(rng, values, angles, major_reach, style)
    return PrintedScale(marks, numerals, values, angles, majors, ticks, reach, major_reach, extent)


def _ticks(
    rng: Generator, ticks: Array, count: Array, parts: int, style: ScaleStyle
) -> tuple[list[Mark], Array, tuple[float, float], tuple[float, float]]:
    ink = style.lettering.colour
    short = rng.uniform(0.04, 0.19 if rng.random() < 0.15 else 0.13) * style.weight
    long = short * rng.uniform(1.05, 2.0)
    thin = min(rng.uniform(0.002, 0.018) * style.weight, 0.3 * np.abs(np.diff(ticks)).max())
    thick = thin + rng.uniform(0, 0.055 if rng.random() < 0.2 else 0.03) * style.weight
    if rng.random() < 0.1 and np.abs(np.diff(ticks)).max() > 0.1:
        thin, long = thick, short * rng.uniform(1, 1.3)
    towards = -1 if style.ticks_inward else 1
    base = style.radius - towards * short / 2
    major = count % parts == 0
    half = (2 * count % parts == 0) & ~major & (rng.random() < 0.7)
    taper = rng.uniform(1.5, 2.5) if rng.random() < 0.12 else 1.0

    marks: list[Mark] = []
    if rng.random() < 0.22:
        edges = np.sort(rng.uniform(ticks.min(), ticks.max(), 4))
        inner = style.radius + rng.choice([-0.5, -0.5, -1.5, 0.5]) * short
        outer = inner + short * rng.uniform(0.4, 1.6)
        for first, last in zip(edges, np.append(edges[1:], ticks.max()), strict=True):
            if rng.random() < 0.6:
                marks.append(Shape(band(first, last, inner, outer), _ZONES[rng.integers(4)]))
    rails = rng.random()
    for radius in [base, base + towards * short][: int(rails < 0.4) + int(rails < 0.14)]:
        marks.append(Shape(band(ticks[0], ticks[-1], radius - thin / 2, radius + thin / 2), ink))
    groups = [(~major & ~half, short, thin), (half, (short + long) / 2, (thin + thick) / 2)]
    colour = _ZONES[rng.integers(4)] if rng.random() < 0.07 else ink
    for chosen, length, width in groups:
        if chosen.any():
            marks.append(Shape(bars(ticks[chosen], base, base + towards * length, width), colour))
    tip = base + towards * long
    marks.append(Shape(bars(ticks[major], base, tip, thick / taper**0.5, taper**2), ink))
    reach = (style.radius - short / 2, style.radius + short / 2)
    return marks, polar(ticks[major], (base + tip) / 2), reach, (min(base, tip), max(base, tip))


def _numerals(
    rng: Generator, values: Array, angles: Array, extent: tuple[float, float], style: ScaleStyle
) -> tuple[list[Text], tuple[float, float]]:
    texts = [f"{round(value, 3) + 0:g}" for value in values]
    habit = rng.random()
    if habit < 0.3 and any("." in text for text in texts):
        places = max(len(text.partition(".")[2]) for text in texts)
        texts = [f"{value:.{places}f}" if value else "0" for value in values]
    elif habit < 0.34:
        texts = [text.replace("0.", ".") for text in texts]
    elif habit < 0.38:
        texts = [text.replace(".", ",") for text in texts]
    if rng.random() < 0.3:
        texts = [text.lstrip("-") for text in texts]
    elif values[0] < 0 and rng.random() < 0.15:
        texts = [
            f"+{text}" if value > 0 else text
            for value, text in zip(values.tolist(), texts, strict=True)
        ]
    omit = rng.random()
    if omit < 0.1 and len(texts) % 2 and len(texts) > 4:
        texts[1::2] = [""] * (len(texts) // 2)
    elif omit < 0.16:
        texts[0] = ""
    elif omit < 0.2:
        low, high = ("EF", "LH", "CH", "EF")[rng.integers(4)]
        texts = [low, *[""] * (len(texts) - 2), high]
        if len(texts) % 2 and rng.random() < 0.5:
            texts[len(texts) // 2] = "1/2"
    elif omit < 0.25:
        texts[-1] += rng.choice(["%", "°C", "°", "lb", "kg", "V", "A", "bar", "psi"])
    if abs(angles[-1] - angles[0]) > 6.1:
        texts[rng.choice([0, -1])] = ""

    lettering = _fitted(style, texts, angles)
    red_vacuum = rng.random() < 0.3
    numerals, (inner, outer) = [], extent
    gap = rng.uniform(0.015, 0.07) * style.weight
    hug, nudge = rng.random() < 0.75, rng.uniform(0, 0.035) * (rng.random() < 0.4) * style.weight
    spread = rng.uniform(-0.4, 1.5) * style.lettering.height * (rng.random() < 0.2)
    for text, value, angle in zip(texts, values, angles, strict=True):
        if not text:
            continue
        colour = _ZONES[0] if red_vacuum and value < 0 else lettering.colour
        numeral = replace(lettering, text=text, colour=colour)
        width = numeral.width() if hug else 1.6 * numeral.height
        half = (abs(np.sin(angle)) * width + abs(np.cos(angle)) * numeral.height) / 2
        half = numeral.height / 2 if style.tangential else half
        radius = extent[0] - gap - half if style.numerals_inside else extent[1] + gap + half
        inner, outer = min(inner, radius - half), max(outer, radius + half)
        # Large end numerals are often pushed outwards, to make room for the others.
        push = spread * (angle - angles.mean()) / np.ptp(angles)
        centre = polar(angle + push + rng.normal(0, nudge), radius)
        numerals.append(replace(numeral, centre=centre, turn_rad=angle * style.tangential))
    return numerals, (inner, outer)


def _fitted(style: ScaleStyle, texts: list[str], angles: Array) -> Text:
    """The lettering, narrowed and shrunk until neighbours leave each other room."""
    lettering, printed = style.lettering, [n for n, text in enumerate(texts) if text]
    radius = style.radius + (-0.25 if style.numerals_inside else 0.15)
    room = max(radius, 0.3) * np.ptp(angles) / max(len(printed) - 1, 1)
    share = min(0.95 * room / replace(lettering, text=max(texts, key=len)).width(), 1) ** 0.5
    return replace(lettering, height=lettering.height * share, stretch=lettering.stretch * share)


_ZONES = np.array([[40, 40, 205], [70, 160, 40], [40, 200, 230], [200, 110, 40]], float)
