"""What MacuNet sees in one box."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import Ends, seen_ends
from helmsight.perception.gauge.geometry.face import Face, fit_face
from helmsight.perception.gauge.geometry.maps import STRIDE, Heat
from helmsight.perception.gauge.geometry.peaks import peaks
from helmsight.perception.gauge.geometry.pointer import Pointer, find_pointer
from helmsight.perception.gauge.text.recogniser import Printed
from helmsight.perception.gauge.thresholds import SEEN_END

_MOST_MISFIT = 0.09
_RIDGE_HEAT, _LEAST_SEEN = 0.25, 0.7
_LEAST_GAP_RAD = 0.12  # Of a scale that is out of sight, for the needle to be so too.
_UNSEEN_RAD = 0.3
_ASIDE_RAD = 0.35  # From the pointer's own line.
_NEEDLE_RADII = np.array([0.55, 0.7, 0.85])
_BURNT, _BURNT_BY = 246, 8  # Grey levels, and those over the rest of the face.
_FADED, _HIDDEN_TIP = 0.7, 0.12  # The ridge against its usual heat, and the heat of a tip there.


@dataclass(frozen=True)
class DialMaps:
    crop: Image
    to_image: Array
    """The 2x3 map from the crop's pixels, which all else here is in, to the picture's."""
    outputs: dict[str, Array]
    face: Face

    @cached_property
    def pointer(self) -> Pointer | Status:
        """The pointer, or the reason why there is none."""
        return find_pointer(self.crop, self.outputs, self.face, self._seen_ends)

    @cached_property
    def _seen_ends(self) -> Ends:
        return seen_ends(self.outputs["heat"], self.face)

    @cached_property
    def ends(self) -> Ends:
        needle = None if isinstance(self.pointer, Status) else self.pointer.angle_rad
        return replace(self._seen_ends, needle=needle)

    @cached_property
    def majors(self) -> Array:
        return peaks(self.outputs["heat"][Heat.MAJOR], 0.25, 64)[0]

    def seen_share(self, first_rad: float, last_rad: float) -> float:
        """How much of an arc shows a scale."""
        return float(
            (self._along(Heat.RIDGE, np.linspace(first_rad, last_rad, 32)) > _RIDGE_HEAT).mean()
        )

    def _along(self, channel: Heat, angles: Array, reach: int = 5) -> Array:
        """The highest heat within a square of that many cells about each place on the scale."""
        heat = cv2.dilate(self.outputs["heat"][channel], np.ones((reach, reach), np.uint8))
        columns, rows = (
            np.clip((self.face.pixels(angles) + 0.5) / STRIDE, 0, len(heat) - 1).astype(int).T
        )
        return np.asarray(heat[rows, columns])

    def is_covered(self, first_rad: float, last_rad: float) -> bool:
        """Whether the true needle may be out of sight, and what is seen be its tail or a marker."""
        if self.seen_share(first_rad, last_rad) < _LEAST_SEEN or isinstance(self.pointer, Status):
            return True
        # A scale that was read short may go on under whatever hides its end.
        ends = self.ends
        if not self.pointer.is_sure and min(ends.first_heat, ends.last_heat) < SEEN_END:
            first_rad, last_rad = first_rad - _UNSEEN_RAD, last_rad + _UNSEEN_RAD
        angles = np.linspace(first_rad, last_rad, 64)
        alignment = np.cos(angles - self.pointer.angle_rad)
        places = self.face.pixels(
            np.repeat(angles, len(_NEEDLE_RADII)), np.tile(_NEEDLE_RADII, len(angles))
        )
        columns, rows = places.astype(int).clip(0, len(self.crop) - 1).T
        levels = self.crop[rows, columns].min(1).reshape(len(angles), -1)
        is_burnt = (levels > max(_BURNT, np.median(levels) + _BURNT_BY)).sum(1) > 1
        # MacuNet marks where a needle would cross the scale even if it sees only part of one.
        ridge, tip = self._along(Heat.RIDGE, angles, 3), self._along(Heat.TIP, angles)
        is_faded = (ridge < _FADED * np.median(ridge)) & (tip > _HIDDEN_TIP)
        hidden = is_burnt | is_faded | (ridge < _RIDGE_HEAT / 2)
        hidden &= alignment < (
            -np.cos(_ASIDE_RAD) if self.pointer.is_sure else np.cos(_ASIDE_RAD / 2)
        )
        return bool(hidden.mean() * (last_rad - first_rad) > _LEAST_GAP_RAD)

    def redness(self, text: Printed) -> float:
        """How much redder a text's ink is than its ground, for each unit of their contrast."""
        side = int(min(text.height, text.width)) + 3
        patch = cv2.getRectSubPix(self.crop, (side, side), text.centre.tolist())
        pixels = patch.reshape(-1, 3) - np.median(patch, (0, 1))
        blue, green, red = np.square(pixels).sum(1) @ pixels
        return float((red - (blue + green) / 2) / (np.abs([blue, green, red]).max() + 1e-6))


def map_dial(macunet: Engine, crop: Image, to_image: Array) -> DialMaps | None:
    """None if no dial is seen."""
    outputs = {name: batch[0] for name, batch in macunet.run(image=crop[None]).items()}
    pivots, _ = peaks(outputs["heat"][Heat.PIVOT], 0.1, 1)
    ridge = outputs["heat"][Heat.RIDGE]
    face = fit_face(ridge, pivots[0], to_image.diagonal()) if len(pivots) else None
    if face is None or face.misfit > _MOST_MISFIT:
        return None
    return DialMaps(crop, to_image, outputs, face)
