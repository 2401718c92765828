"""An engine-room panel with moving needles, whose true values are known."""

import math

import cv2
import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.rendering import optics
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.dial.shot import Pose, paint_dial

_GAUGES = [
    ("EngineOil#0", "bar", range(0, 11, 2), False),
    ("Engine#0", "C", range(20, 121, 20), True),
    ("Battery#0", "V", range(8, 17), False),
]
_POSE = Pose(tilt_rad=0.2, shadow=0.2, shadow_offset=np.array([0.02, 0.03]))


class Panel:
    size = (960, 310)

    def __init__(self) -> None:
        self.dials, self._designs = [], []
        for slot, (name, unit, values, dark) in enumerate(_GAUGES):
            box = (32 + 320 * slot, 16, 288 + 320 * slot, 276)
            self.dials.append(DialSetup(name, box, values[0], values[-1], unit))
            self._designs.append(plain_dial(values, unit, dark=dark))

    def value(self, name: str, time_s: float) -> float:
        slot = [dial.name for dial in self.dials].index(name)
        low, *_, high = _GAUGES[slot][2]
        return low + (high - low) * (0.5 + 0.38 * math.sin(time_s * (0.8 - 0.2 * slot) + 2 * slot))

    def picture(self, time_s: float) -> Image:
        canvas = optics.flat((2 * self.size[1], 2 * self.size[0]), np.array([104, 110, 98]))
        for (name, *_), setup, design in zip(_GAUGES, self.dials, self._designs, strict=True):
            view = _POSE.homography(design, 2 * np.array(setup.box, float))
            paint_dial(canvas, design, design.angle_of(self.value(name, time_s)), _POSE, view)
        image = cv2.resize(canvas, self.size, interpolation=cv2.INTER_AREA)
        return optics.add_noise(image, np.random.default_rng(round(time_s * 1000)), 2)
