"""Figures of a vessel's motion."""

from typing import NamedTuple

import numpy as np

from helmsight.core.arrays import Array

_GAP_S = 0.6
_LEAST_SWING_DEG = 0.2


class Rolling(NamedTuple):
    period_s: float
    amplitude_deg: float
    """The mean of the whole rolls: half of each one's range."""
    cycles: int


def rolling(times: Array, roll: Array) -> Rolling | None:
    """From upward crossings of the mean. A roll with a gap in it is not counted."""
    times, roll = times[np.isfinite(roll)], roll[np.isfinite(roll)]
    if len(roll) < 8:
        return None
    roll = roll - roll.mean()
    # Noise about the mean is no crossing: the roll must pass from one side of a band to the other.
    outside = np.flatnonzero(np.abs(roll) > max(0.3 * roll.std(), _LEAST_SWING_DEG))
    rising = (roll[outside[:-1]] < 0) & (roll[outside[1:]] > 0)
    before, after = outside[:-1][rising], outside[1:][rising]
    share = roll[before] / (roll[before] - roll[after])
    crossings = times[before] + share * (times[after] - times[before])
    cycles = [
        (end_s - start_s, np.ptp(roll[first:last]) / 2)
        for start_s, end_s, first, last in zip(
            crossings, crossings[1:], before, after[1:], strict=False
        )
        if np.diff(times[first : last + 1]).max() < _GAP_S
    ]
    if not cycles:
        return None
    periods, amplitudes = np.array(cycles).T
    return Rolling(float(np.median(periods)), float(amplitudes.mean()), len(cycles))


def reference_at(times: Array, reference_times: Array, reference: Array) -> Array:
    """A sensor's angle at those times; NaN where it has no samples near."""
    order = np.argsort(reference_times)
    known, values = reference_times[order], reference[order]
    if len(known) < 2:
        return np.full(len(times), np.nan)
    after = np.searchsorted(known, times).clip(1, len(known) - 1)
    near = (np.diff(known)[after - 1] < _GAP_S) & (times >= known[0]) & (times <= known[-1])
    return np.where(near, np.interp(times, known, values), np.nan)
