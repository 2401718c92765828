"""A scale from a dial file's table of marks."""

from collections.abc import Sequence

import numpy as np

from helmsight.calibration.dial import Landmark, MarkTable
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.scale.graduation import Graduation, Scale
from helmsight.perception.gauge.scale.knots import Knot
from helmsight.perception.gauge.text.lettering import Lettering
from helmsight.perception.gauge.thresholds import CLEAR_TEXT, SEEN_END

_MARK_SD = 0.005  # Of the span.
_UNEVENNESS = 0.02
_SAME_RAD = 0.07


def landmarks(lettering: Lettering) -> list[Landmark]:
    """What a dial can be known by again: its scale's ends and its clear numerals."""
    maps, ends = lettering.maps, lettering.maps.ends
    found = [
        Landmark(name, angle)
        for name, angle, heat in (
            ("first", ends.start, ends.first_heat),
            ("last", ends.start + ends.sweep, ends.last_heat),
        )
        if heat > SEEN_END
    ]
    for text in lettering.numerals:
        if text.chance() > CLEAR_TEXT:
            found.append(Landmark(text.best(), float(maps.face.polar(text.centre[None])[0][0])))
    return [landmark for landmark in found if "?" not in landmark.name]


def tabled_scale(table: MarkTable, seen: Sequence[Landmark], unit: str | None) -> Scale | Status:
    """The table's scale, turned as far as the dial has turned in the picture; else the reason."""
    turn = 0.0
    if len(table.landmarks) >= 2:
        turns = np.array(
            [
                now.angle_rad - then.angle_rad
                for then in table.landmarks
                for now in seen
                if now.name == then.name
            ]
        )
        apart = signed(turns - turns[:, None])
        agreeing = np.abs(apart) < _SAME_RAD
        count = agreeing.sum(1).max(initial=0)
        comparable = min(len(table.landmarks), len(seen))
        if count < max(2, comparable / 2):
            return Status.DIAL_MISMATCH if comparable > 3 else Status.UNCLEAR_SCALE
        best = agreeing.sum(1).argmax()
        turn = float(turns[best] + np.median(apart[best, agreeing[best]]))
    angles, values = np.array(sorted(table.marks)).T
    shares = (values - values[0]) / (values[-1] - values[0])
    knots = [Knot(p, s, _MARK_SD) for p, s in zip(angles.tolist(), shares.tolist(), strict=True)]
    graduation = Graduation(turn, knots, bool(values[-1] > values[0]), len(knots), _UNEVENNESS)
    return Scale(graduation, float(values.min()), float(values.max()), unit)
