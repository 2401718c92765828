"""Holding on to a dial by the look of its face."""

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.results import Box
from helmsight.perception.gauge.look import Look
from helmsight.perception.gauge.maps import resample
from helmsight.perception.panel.matching import (
    corners,
    detail,
    likeness,
    match,
    moved_box,
    rescaled,
    then,
)

_POINTS = 40
_LEAST_HELD = 0.4  # Of those points. The needle hides some.
_LEAST_LIKENESS = 0.55
_STILL_PX, _NEAR_PX = 0.3, 4.0


class Lock:
    """Each frame is matched to the one first look, so the hold does not drift."""

    def __init__(self, look: Look, box: Box) -> None:
        self.to_image = look.to_image
        """From the first look's pixels to those of the latest frame in which the dial was held."""
        self._first_box, self._from_first = box, cv2.invertAffineTransform(look.to_image)
        self._size = len(look.crop)
        self._template = _halved_detail(look.crop)
        face: Array = np.zeros_like(self._template)
        rim = look.face.pixels(np.linspace(0, 2 * np.pi, 24), 1.25) / 2
        cv2.fillPoly(face, [rim.clip(6, len(face) - 7).astype(np.int32)], 255)
        self._face = face > 0
        self._points = corners(self._template, _POINTS, face)

    @property
    def box(self) -> Box:
        return moved_box(self._first_box, then(self._from_first, self.to_image))

    def follow(self, image: Image, to_image: Array) -> Image | None:
        """The dial, as placed in the first look, if it is found near where `to_image` puts it."""
        for _ in range(3):
            crop = resample(image, to_image, self._size)
            seen = _halved_detail(crop)
            motion, held = match(self._template, self._points, seen)
            if motion is None or held.mean() < _LEAST_HELD:
                return None
            shift_px = 2 * np.abs(cv2.transform(self._points[None], motion) - self._points).max()
            if shift_px > _STILL_PX:
                to_image = then(rescaled(motion, 2), to_image)
            if shift_px < _NEAR_PX:
                break
        if motion is not None and shift_px > _STILL_PX:
            crop = resample(image, to_image, self._size)
            seen = cv2.warpAffine(seen, motion, seen.shape, flags=cv2.WARP_INVERSE_MAP | 1)
        if likeness(seen[self._face], self._template[self._face]) < _LEAST_LIKENESS:
            return None
        self.to_image = to_image
        return crop


def _halved_detail(crop: Image) -> Array:
    return detail(cv2.resize(crop, None, fx=0.5, fy=0.5))
