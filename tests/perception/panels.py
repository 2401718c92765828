"""A rendered panel of three identical dials, and ways to watch it."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.perception.gauge.on_panel import DialFinder, named_dial
from helmsight.perception.panel.follower import PanelFollower
from helmsight.rendering.dial.marks import Shape, Text, bars, polar
from helmsight.rendering.dial.plain import plain_dial

from support import wall

DIAL = plain_dial(range(0, 11, 2), "bar")
RED = np.array([30.0, 30, 210])
PITCH = 260
LABELS = (("PORT", 310, 110), ("MAIN 2", 560, 460), ("AUX", 850, 110), ("No 7", 60, 430))
BOXES = [(50 + PITCH * n, 130, 270 + PITCH * n, 350) for n in range(3)]
"""Of the dials in a `view`."""
NAMED = list(map(DialSetup, "abc", BOXES))


@cache
def panel(values, labels=LABELS):
    """Three identical dials. A camera sees 840 px of its width."""
    boxes = [(270 + PITCH * n, 150, 490 + PITCH * n, 370) for n in range(3)]
    return wall((1400, 520), [(DIAL, v, box) for v, box in zip(values, boxes, strict=True)], labels)


def view(values=(2, 5, 8), shift=(0, 0), turn_deg=0, labels=LABELS):
    move = cv2.getRotationMatrix2D((640, 260), turn_deg, 1)
    move[:, 2] += np.subtract(shift, (220, 20))
    return cv2.warpAffine(panel(values, labels), move, (840, 480), borderMode=cv2.BORDER_REPLICATE)


def dual_dial():
    """0 to 150 psi outside, and 0 to 10 bar inside, in red."""
    angles = np.radians(-135 + 270 * np.arange(0, 11, 2) * 14.504 / 150)
    inner = [Text(f"{2 * n}", polar(a, 0.4), 0.09, RED) for n, a in enumerate(angles)]
    dial = plain_dial(range(0, 151, 30), "psi")
    under = [
        replace(m, centre=np.array([0, 0.82])) if m is dial.words[0] else m for m in dial.under
    ]
    ticks = Shape(bars(np.linspace(angles[0], angles[-1], 21), 0.49, 0.54, 0.01), RED)
    return replace(dial, under=[*under, *inner, ticks, Text("bar", np.array([0, 0.58]), 0.11, RED)])


def follower(open_engine, dials=NAMED, discover=False):
    gauges = [named_dial(dial, open_engine) for dial in dials]
    return PanelFollower(gauges, DialFinder(open_engine) if discover else None)


def played(following, pictures, start_s=0):
    """The readings of each picture, at 5 Hz."""
    return [following.update(picture, start_s + n / 5) for n, picture in enumerate(pictures)]


def statuses(readings):
    return [reading.status for reading in readings]


def values(readings):
    return [reading.value for reading in readings]


def near(*expected):
    return [value if value is None else pytest.approx(value, abs=0.15) for value in expected]


def never_wrong(frames, expected):
    return all(
        reading.value is None or abs(reading.value - value) < 0.2
        for frame in frames
        for reading, value in zip(frame, expected, strict=True)
    )
