"""The geometry of a plot against time, in the units of its SVG. Its size is bounded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from helmsight.core.arrays import Array


class Gap(NamedTuple):
    start_s: float
    end_s: float
    reason: str


@dataclass(frozen=True)
class Plot:
    width: ClassVar[int] = 900
    height: ClassVar[int] = 170
    left: ClassVar[int] = 56
    """The room for the values' labels."""

    paths: list[str]
    bands: list[tuple[float, float, str]]
    """The left edge, the width and the reason of each gap."""
    levels: list[tuple[float, float]]
    times: list[tuple[float, float]]
    """The place and the value of each tick on those two axes."""


def plot(
    elapsed_s: Array, series: Sequence[Array], gaps: Sequence[Gap], span_s: float
) -> Plot | None:
    """None if the first series has no value."""
    if not np.isfinite(series[0]).any():
        return None
    known = np.concatenate([values[np.isfinite(values)] for values in series])
    margin = max(0.08 * np.ptp(known), 0.01 * np.abs(known).max(), 1e-6)
    low, high, span_s = known.min() - margin, known.max() + margin, max(span_s, 1e-3)

    def x(at_s: Array | float) -> Array:
        return np.asarray(Plot.left + (Plot.width - Plot.left - 12) * at_s / span_s)

    def y(values: Array | float) -> Array:
        return np.asarray(Plot.height * (high - values) / (high - low))

    shown = {round(float(x(gap.start_s))): gap for gap in gaps}.values()
    return Plot(
        [_path(x(elapsed_s), y(values)) for values in series],
        [(float(x(a)), max(float(x(b) - x(a)), 1), reason) for a, b, reason in shown],
        [(float(y(tick)), tick) for tick in _ticks(low, high, 6)],
        [(float(x(tick)), tick) for tick in _ticks(0, span_s, 10)],
    )


def _ticks(low: float, high: float, most: int) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * most >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _path(x: Array, y: Array) -> str:
    """Through the least and the greatest of each half pixel, so its size is bounded."""
    starts = np.flatnonzero(np.diff(np.floor(2 * np.maximum.accumulate(x)), prepend=-1))
    steps, pen = [], "M"
    for across, least, most in zip(
        x[starts], np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts), strict=True
    ):
        steps.append("" if np.isnan(least) else f"{pen}{across:.1f} {least:.1f}V{most:.1f}")
        pen = "M" if np.isnan(least) else "L"
    return "".join(steps)
