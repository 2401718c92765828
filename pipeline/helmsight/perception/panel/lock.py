"""Holding on to a dial by the look of its face."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.results import Box
from helmsight.perception.gauge.look import Look
from helmsight.perception.gauge.maps import Window, resample
from helmsight.perception.gauge.needle import unrolled, unrolling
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

# A dial is still while the patches at most of its points stay as they were when it was matched.
_PATCH = 2.0 * np.mgrid[-2:3, -2:3].reshape(2, -1).T
_SAME_PATCH = 0.03  # Of its variance. A shift of `_STILL_PX` changes a sharp one about this much.
_LEAST_SAME = 0.75
_DOUBLING = np.array([[2, 0, 0.5], [0, 2, 0.5]])


@dataclass(frozen=True)
class _Place:
    """Where the samples of the band and of the patches lie in a window's pixels."""

    window: Window
    band: Array
    patches: Array


class Held:
    """The dial in one frame, as placed in the first look."""

    def __init__(self, image: Image, place: _Place) -> None:
        self._pixels, self._place = place.window.pixels(image), place

    @cached_property
    def crop(self) -> Image:
        return self._place.window.square(self._pixels)

    def band(self) -> Image:
        return unrolled(self._pixels, self._place.band)

    def patches(self) -> Array:
        """float32 (points, samples)."""
        found = cv2.remap(self._pixels, self._place.patches, None, cv2.INTER_LINEAR)
        return cv2.cvtColor(found, cv2.COLOR_BGR2GRAY).astype(np.float32)


def _energy(patches: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", patches, patches))


class Lock:
    """Each frame is matched to the one first look, so the hold does not drift."""

    def __init__(self, look: Look, box: Box) -> None:
        self.box, self.to_image = box, look.to_image
        """From the first look's pixels to those of the latest frame in which the dial was held."""
        self._first_box, self._from_first = box, cv2.invertAffineTransform(look.to_image)
        self._size = len(look.crop)
        self._template = detail(cv2.resize(look.crop, None, fx=0.5, fy=0.5))
        self._face: Array = np.zeros_like(self._template)
        rim = look.face.pixels(np.linspace(0, 2 * np.pi, 24), 1.25) / 2
        cv2.fillPoly(self._face, [rim.clip(6, len(self._face) - 7).astype(np.int32)], 255)
        self._points = corners(self._template, _POINTS, self._face)
        self._samples = unrolling(look.face), (2 * self._points[:, None] + _PATCH).astype("f4")
        self._place: _Place | None = None
        self._patches = self._slack = np.empty(0)

    def follow(self, image: Image, to_image: Array | None = None) -> Held | None:
        """The dial, if it is found near where `to_image` puts it, or else where it last was."""
        held = Held(image, self._place) if to_image is None and self._place else None
        if held and (_energy(held.patches() - self._patches) < self._slack).mean() >= _LEAST_SAME:
            return held
        found = self._match(image, self.to_image if to_image is None else to_image)
        if found is None:
            return None
        if held is None or found is not self.to_image:
            self.to_image = found
            self.box = moved_box(self._first_box, then(self._from_first, found))
            window = Window.of(image, found, self._size)
            self._place = _Place(
                window, *(cv2.transform(x, window.to_pixels) for x in self._samples)
            )
            held = Held(image, self._place)
        self._patches = held.patches()
        self._slack = _SAME_PATCH * _energy(self._patches - self._patches.mean(1, keepdims=True))
        return held

    def _match(self, image: Image, to_image: Array) -> Array | None:
        for _ in range(3):
            seen = detail(resample(image, then(_DOUBLING, to_image), len(self._template)))
            motion, held = match(self._template, self._points, seen)
            if motion is None or np.count_nonzero(held) < _LEAST_HELD * len(held):
                return None
            shift_px = 2 * np.abs(cv2.transform(self._points[None], motion) - self._points).max()
            if shift_px > _STILL_PX:
                to_image = then(rescaled(motion, 2), to_image)
            if shift_px < _NEAR_PX:
                break
        if motion is not None and shift_px > _STILL_PX:
            seen = cv2.warpAffine(seen, motion, seen.shape, flags=cv2.WARP_INVERSE_MAP | 1)
        face = self._face > 0
        return to_image if likeness(seen[face], self._template[face]) >= _LEAST_LIKENESS else None
