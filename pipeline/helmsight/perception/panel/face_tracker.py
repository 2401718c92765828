"""Holding on to an instrument by the look of its face."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box, Image
from helmsight.perception.panel.boxes import moved_box
from helmsight.perception.panel.matching import corners, detail, likeness, match, rescaled, then
from helmsight.perception.panel.window import Size, Window, resample, resizing

_POINTS = 40
_LEAST_HELD = 0.4  # Of those points. A needle hides some.
_LEAST_LIKENESS = 0.55
_STILL_PX, _NEAR_PX = 0.3, 4.0
_BORDER_PX = 6  # Half a patch of `match`, at half size.

# A face is still while the patches at most of its points stay as they were when it was matched.
_PATCH = 2.0 * np.mgrid[-2:3, -2:3].reshape(2, -1).T
_SAME_PATCH = 0.03  # Of its variance. A shift of `_STILL_PX` changes a sharp one about this much.
_LEAST_SAME = 0.75
_DOUBLING = np.array([[2, 0, 0.5], [0, 2, 0.5]])


@dataclass(frozen=True)
class FaceTemplate:
    """An instrument as it looked in one frame. `window.cut_box` gives the first two."""

    crop: Image
    """Of any shape, and a few hundred pixels long. It is matched at half that size."""
    to_image: Array
    """The 2x3 map from the crop's pixels to that frame's."""
    box: Box
    """In that frame."""
    outline: Array | None = None
    """A polygon (count, 2) in the crop, around the face. Otherwise all of the crop is face."""
    changing: Sequence[Array] = ()
    """Polygons around what changes too much to be held by, such as digits."""

    @property
    def size(self) -> Size:
        return self.crop.shape[1], len(self.crop)

    def mask(self, size: Size, border_px: int) -> Array:
        """uint8, for the crop at another size: the part of the face that does not change."""
        zoom = np.divide(size, self.size)
        whole = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size
        outline = whole if self.outline is None else self.outline
        inside = np.clip(outline * zoom, border_px, np.subtract(size, border_px + 1))
        mask = np.zeros(size[::-1], np.uint8)
        cv2.fillPoly(mask, [inside.astype(np.int32)], 255)
        for polygon in self.changing:
            cv2.fillPoly(mask, [(polygon * zoom).astype(np.int32)], 0)
        return mask


class HeldFace:
    """A template's face in one frame."""

    def __init__(self, image: Image, box: Box, to_image: Array, window: Window) -> None:
        self.box = box
        self.to_image = to_image
        """The 2x3 map from the template's pixels to the frame's."""
        self.window = window
        """The same object for as long as the face is still."""
        self.pixels = window.pixels(image)
        self._image = image

    def crop(self, size: Size) -> Image:
        """What the template showed, as it is now, at any size."""
        return resample(self._image, then(resizing(size, self.window.size), self.to_image), size)


class FaceTracker:
    """Each frame is matched to the one template, so the hold does not drift."""

    def __init__(self, template: FaceTemplate) -> None:
        self.box, self.to_image = template.box, template.to_image
        """From the template's pixels to those of the latest frame in which the face was held."""
        self.template, self._to_template = template, cv2.invertAffineTransform(template.to_image)
        self._detail = detail(cv2.resize(template.crop, None, fx=0.5, fy=0.5))
        self._size = self._detail.shape[1], len(self._detail)
        self._mask = template.mask(self._size, _BORDER_PX)
        self._points = corners(self._detail, _POINTS, self._mask)
        self._window: Window | None = None
        self._patch_places: Array = np.empty(0)
        self._patches = self._slack = self._patch_places

    def follow(self, image: Image, to_image: Array | None = None) -> HeldFace | None:
        """The face, if it is found near where `to_image` puts it, or else where it last was."""
        face = None
        if to_image is None and self._window:
            face = HeldFace(image, self.box, self.to_image, self._window)
            if (_energy(self._sample(face) - self._patches) < self._slack).mean() >= _LEAST_SAME:
                return face
        found = self._match(image, self.to_image if to_image is None else to_image)
        if found is None:
            return None
        if face is None or found is not self.to_image:
            face = self._move(image, found)
        self._patches = self._sample(face)
        self._slack = _SAME_PATCH * _energy(self._patches - self._patches.mean(1, keepdims=True))
        return face

    def _move(self, image: Image, to_image: Array) -> HeldFace:
        self.to_image = to_image
        self.box = moved_box(self.template.box, then(self._to_template, to_image))
        self._window = Window.of(image, to_image, self.template.size)
        places = (2 * self._points[:, None] + _PATCH).astype(np.float32)
        self._patch_places = cv2.transform(places, self._window.to_pixels)
        return HeldFace(image, self.box, to_image, self._window)

    def _sample(self, face: HeldFace) -> Array:
        """The patches, as float32 (points, samples)."""
        found = cv2.remap(face.pixels, self._patch_places, None, cv2.INTER_LINEAR)
        return cv2.cvtColor(found, cv2.COLOR_BGR2GRAY).astype(np.float32)

    def _match(self, image: Image, to_image: Array) -> Array | None:
        for _ in range(3):
            seen = detail(resample(image, then(_DOUBLING, to_image), self._size))
            motion, held = match(self._detail, self._points, seen)
            if motion is None or np.count_nonzero(held) < _LEAST_HELD * len(held):
                return None
            shift_px = 2 * np.abs(cv2.transform(self._points[None], motion) - self._points).max()
            if shift_px > _STILL_PX:
                to_image = then(rescaled(motion, 2), to_image)
            if shift_px < _NEAR_PX:
                break
        if motion is not None and shift_px > _STILL_PX:
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            seen = cv2.warpAffine(seen, motion, self._size, flags=flags)
        face = self._mask > 0
        return to_image if likeness(seen[face], self._detail[face]) >= _LEAST_LIKENESS else None


def _energy(patches: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", patches, patches))
