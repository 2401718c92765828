"""An ordinary round gauge to a given range. The models are not trained on it."""

from collections.abc import Sequence

import numpy as np

from helmsight.rendering.dial.design import Dial
from helmsight.rendering.dial.marks import Mark, Shape, Text, bars, disc, polar
from helmsight.rendering.dial.needles import Needle
from helmsight.rendering.dial.scales import PrintedScale

_LIGHT, _DARK = np.array([232.0, 236, 238]), np.array([30.0, 28, 28])


def plain_dial(
    values: Sequence[float],
    unit: str,
    *,
    ends_deg: tuple[float, float] = (-135, 135),
    dark: bool = False,
    shares: Sequence[float] | None = None,
    texts: Sequence[str] | None = None,
) -> Dial:
    """`ends_deg` are the angles of the first and the last of the `values`.

    These are evenly spaced unless their `shares` of the sweep are given, and are printed as they
    are unless their `texts` are.
    """
    face, ink = (_DARK, _LIGHT) if dark else (_LIGHT, _DARK)
    shares = np.linspace(0, 1, len(values)).tolist() if shares is None else shares
    majors = np.radians(np.interp(shares, (0, 1), ends_deg))
    ticks = np.interp(np.arange(5 * len(values) - 4) / 5, range(len(values)), majors)
    texts = [f"{value:g}" for value in values] if texts is None else texts
    numerals = [
        Text(text, polar(angle, 0.69), 0.13, ink)
        for text, angle in zip(texts, majors, strict=True)
        if text
    ]
    marks: list[Mark] = [
        Shape(bars(ticks, 0.95, 1.05, 0.01), ink),
        Shape(bars(majors, 0.88, 1.05, 0.025), ink),
    ]
    scale = PrintedScale(
        marks,
        numerals,
        np.array(values),
        majors,
        polar(majors),
        ticks,
        (0.95, 1.05),
        (0.88, 1.05),
        (0.6, 1.05),
    )
    word = Text(unit, np.array([0, 0.42]), 0.12, ink)
    rings = [(1.28, np.full(3, 70)), (1.24, np.full(3, 185)), (1.15, np.full(3, 95)), (1.12, face)]
    under: list[Mark] = [Shape(disc((0, 0), radius), colour) for radius, colour in rings]
    colour = np.array([40, 90, 245]) if dark else ink
    blade = np.array([(0.004, -1), (0.035, 0.25), (-0.035, 0.25), (-0.004, -1)])
    hub: list[Mark] = [
        Shape(disc((0, 0), 0.09), colour),
        Shape(disc((0, 0), 0.035), np.full(3, 170)),
    ]
    needle = Needle([Shape(blade, colour)])
    return Dial(disc((0, 0), 1.28), [*under, *marks, *numerals, word], hub, [scale], [word], needle)
