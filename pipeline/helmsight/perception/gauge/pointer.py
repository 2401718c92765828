"""Where the needle points. Its heat map and its mask must agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.face import Face
from helmsight.perception.gauge.peaks import peaks

_FAINTEST = 0.2
_RIVAL = 0.6  # A second needle this likely, relative to the first, makes the reading a guess.
_LEAST_MASK = 0.35
_SAME_RAD = 0.07

_RADII = np.linspace(0.55, 0.92, 10)
_FAN = np.linspace(-0.09, 0.09, 19)


@dataclass(frozen=True)
class Pointer:
    angle_rad: float
    sd_rad: float


def find_pointer(tip_heat: Array, mask_logits: Array, face: Face) -> Pointer | str:
    """The pointer, or the reason why there is none."""
    tips, heights = peaks(tip_heat, _FAINTEST / 2, 3)
    if len(tips) == 0 or heights[0] < _FAINTEST:
        return "no_needle"
    angles, radii = face.polar(tips)
    apart = np.abs((angles - angles[0] + np.pi) % (2 * np.pi) - np.pi) > _SAME_RAD
    if (apart & (heights > _RIVAL * heights[0])).any():
        return "two_needles"
    fan = face.pixels(np.repeat(angles[0] + _FAN, len(_RADII)), np.tile(_RADII, len(_FAN)))
    x, y = fan.T.astype(np.float32).reshape(2, len(_FAN), -1)
    logits = cv2.remap(mask_logits, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, [-9])
    mask = 0.5 + 0.5 * np.tanh(logits / 2)
    if mask.max(0).mean() < _LEAST_MASK or abs(radii[0] - 1) > 0.2:
        return "no_needle"
    # With parallax the needle misses the pivot, so only its outer part says where it crosses.
    outer = mask[:, -4:].sum(1) ** 2 + 1e-9
    disagreement = float(outer @ _FAN / outer.sum())
    return Pointer(float(angles[0]) + disagreement / 2, float(np.hypot(0.008, disagreement / 2)))
