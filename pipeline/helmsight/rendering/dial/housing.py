"""A dial's case, its bezel, and the plates that hide a meter's movement."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.marks import Mark, Shape, band, disc, polar, rectangle
from helmsight.rendering.optics import tint

Kind = Literal["round", "square", "corner", "window", "offset", "bare"]


def random_housing(
    rng: Generator, kind: Kind, ends: tuple[float, float], reach: float, face: Array
) -> tuple[Array, Array, list[Mark], list[Mark]]:
    """The outline, its centre, and what is painted under and over the needle."""
    printed = np.vstack([polar(np.linspace(*ends, 32), reach), disc((0, 0), 0.1)])
    centre, half = (printed.max(0) + printed.min(0)) / 2, np.ptp(printed, axis=0) / 2
    is_short = abs(ends[1] - ends[0]) < 2.4 and kind in ("round", "offset")
    margin = rng.uniform(0.01, 0.45 if rng.random() < (0.6 if is_short else 0.1) else 0.14)
    if kind == "bare":
        return rectangle(centre, *half + margin / 2), centre, [Shape(disc(centre, 4), face)], []
    if kind in ("round", "square"):
        centre, half = np.zeros(2), np.full(2, reach)
    elif kind == "offset":
        centre = centre * rng.uniform(0.2, 1)
        half = np.full(2, np.linalg.norm(printed - centre, axis=1).max())
    elif kind == "window":
        body = rng.uniform(0, 0.35) * (rng.random() < 0.6)  # Below the pivot.
        half, centre = (
            half + rng.uniform(0, [0.08, 0.2]) + (0, body / 2),
            centre + np.array([0, body / 2]),
        )
    half = half + margin
    rim = rng.uniform(0.04, 0.7 if kind == "window" else 0.3) * half.min()
    metal = tint(rng, 10, 235, 30 if rng.random() < 0.25 else 5)
    circular = kind in ("round", "offset") or (kind == "window" and rng.random() < 0.35)
    if circular and kind == "window":
        half = np.full(2, np.linalg.norm(printed - centre, axis=1).max() + margin)

    def border(grow: float) -> Array:
        return disc(centre, half[0] + grow) if circular else rectangle(centre, *half + grow)

    behind: list[Mark] = [
        Shape(rectangle(centre + polar(np.pi, half[1] + rim), 0.15, 0.5), tint(rng, 60, 200, 25)),
        Shape(border(rim) + rng.normal(0, 0.08, 2), metal * 0.6),
    ]
    under = behind[rng.integers(3) :]
    for grow in [rim, *np.sort(rng.uniform(0, rim, rng.integers(0, 4)))[::-1]]:
        under.append(Shape(border(grow), np.clip(metal + rng.normal(0, 45), 0, 255)))
    for _ in range(rng.integers(0, 5) * circular):
        start, radius = rng.uniform(0, 7), half[0] + rim * rng.uniform(0.1, 0.7)
        shine = band(start, start + rng.uniform(0.1, 1.5), radius, radius + rim * 0.3) + centre
        under.append(Shape(shine, tint(rng, 0, 255)))
    under.append(Shape(border(0), face))

    over: list[Mark] = []
    cover = np.clip(face - rng.uniform(-10, 40), 0, 255) if rng.random() < 0.55 else metal
    if kind == "corner" and rng.random() < 0.85:
        corner, size = centre + half, rng.uniform(0.3, 0.7)
        shapes = [
            [(0, 0), (-1.3, 0), (0, -1.3)],
            [(0, 0), (-1, 0), (-0.9, -0.6), (-0.6, -0.9), (0, -1)],
        ]
        over.append(Shape(corner + size * np.array(shapes[rng.integers(2)]), cover))
    if kind == "window" and rng.random() < 0.8:
        top, outline = -rng.uniform(0, 0.5), border(0)
        if rng.random() < 0.5:  # The movement's own dome shows above the plate.
            over.append(Shape(disc((0, top + 0.15), rng.uniform(0.17, 0.28)), tint(rng, 0, 255)))
        over.append(Shape(np.column_stack([outline[:, 0], np.maximum(outline[:, 1], top)]), cover))
        if rng.random() < 0.45:
            ribs = np.arange(-0.8, 0.8, rng.uniform(0.03, 0.08)) * half[0]
            depth = (outline[:, 1].max() - top) * 0.4
            shape = np.array([rectangle((x, top + depth), 0.006, depth) for x in ribs])
            over.append(Shape(shape, np.clip(cover + rng.normal(0, 40), 0, 255)))
    if over:
        # The screw that sets the zero lies on the pivot, or farther from the scale.
        screw = polar(sum(ends) / 2 + np.pi, rng.uniform(0, 0.18) * (rng.random() < 0.6))
        screw += rng.normal(0, 0.015, 2)
        over.append(Shape(disc(screw, rng.uniform(0.02, 0.08)), tint(rng, 10, 220)))
    return border(rim), centre, under, over
