"""Needles, hubs and their shadows."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.marks import Mark, Shape, disc, polar


@dataclass(frozen=True)
class Needle:
    parts: list[Shape]
    """Pointing straight up from the origin."""

    def at(self, angle_rad: float, offset: Array, shadow: float = 0.0) -> list[Mark]:
        """The needle, moved by parallax; or with `shadow`, its shadow of that opacity."""
        turn = np.array([polar(angle_rad + np.pi / 2), polar(angle_rad + np.pi)])
        if shadow:
            return [Shape(self.parts[0].polygons @ turn + offset, np.zeros(3), shadow)]
        return [Shape(part.polygons @ turn + offset, part.colour) for part in self.parts]


def random_needle(rng: Generator, colour: Array, length: float, weight: float = 1.0) -> Needle:
    root = np.exp(rng.uniform(np.log(0.009), np.log(0.075))) * weight
    point = rng.uniform(0.001, 0.007) if rng.random() < 0.85 else root * rng.uniform(0.2, 0.5)
    tail = rng.uniform(0.3, 0.72) if rng.random() < 0.25 else rng.uniform(0.05, 0.38)
    neck = length * rng.uniform(0.55, 0.88)
    # Half of the outline, as (half width, distance from the pivot).
    blade = [
        [(point, length), (root, 0)],
        [(point, length), (root, 0)],
        [(root * 0.4, length), (root * 0.5, 0)],
        [(point, length), (root * 0.8, length - 0.12), (root, 0)],
        [(point, length), (point + 0.002, neck), (root * 0.7, neck - 0.04), (root, 0)],
        [(point, length), (root + 0.025, neck), (root * 0.4, neck - 0.06), (root * 0.6, 0)],
        [(point, length), (root * 1.3, 0.25 * length), (root * 0.6, 0)],
    ][rng.integers(7)]
    flare = root + rng.uniform(0.015, 0.11)
    counterweight = [
        [(root, -tail)],
        [(root * 1.25, -tail)],
        [(root * 0.7, -0.3 * tail), (flare, -tail)],
        [(root * 0.7, -0.25 * tail), (flare, -0.85 * tail), (0.4 * flare, -tail)],
        [(root * 0.7, -0.4 * tail), (flare, -0.55 * tail), (flare, -tail), (0, -0.8 * tail)],
        [(root * 0.8, -0.45 * tail), (flare, -0.45 * tail), (flare, -tail)],
        [(root * 0.6, -tail)],
    ]
    choice = rng.integers(7)
    half = np.array(blade + counterweight[choice]) * (1, -1)
    parts = [Shape(_both_halves(half), colour)]
    if choice == 6:
        parts.append(Shape(disc((0, tail), flare), colour))
    finish = rng.random()
    if finish < 0.07:
        painted = np.array([(point, -length), (root * 0.7, -neck * 0.7)])
        parts.append(Shape(_both_halves(painted), random_red(rng)))
    elif finish < 0.2:  # Folded along its length, so that one half catches the light.
        parts.append(Shape(np.vstack([half, (0, tail), (0, -length)]), colour * 0.7 + 45))
    elif finish < 0.27 and _is_bright(colour):
        parts.append(
            Shape(
                _both_halves(np.array(counterweight[choice][::-1] + blade[-1:]) * (1, -1)),
                np.full(3, 25),
            )
        )
    return Needle(parts)


def hair_needle(rng: Generator, colour: Array, face: Array) -> Needle:
    """A moving-coil meter's: a thread, often painted only where it meets the scale."""
    width, length = rng.uniform(0.0015, 0.005), rng.uniform(0.97, 1.1)
    stem = colour if rng.random() < 0.5 else face * rng.uniform(0.45, 0.9)
    painted = np.array([(width, -length), (width, -rng.uniform(0.45, 0.75))])
    whole = np.array([(width, -length), (width, 0.05)])
    return Needle([Shape(_both_halves(whole), stem), Shape(_both_halves(painted), colour)])


def _both_halves(half: Array) -> Array:
    return np.concatenate([half, half[::-1] * (-1, 1)])


def _is_bright(colour: Array) -> bool:
    return bool(colour.max() > 150)


def is_coloured(colour: Array) -> bool:
    return bool(np.ptp(colour) > 70)


def random_red(rng: Generator) -> Array:
    return rng.uniform([10, 10, 150], [70, 85, 255])
