"""A picture, in whatever form its decoder left it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

Resampler = Callable[[Array], Array]
"""Takes a plane that spans the whole picture, at any size, and gives samples of it."""


class Picture(ABC):
    """Work that looks at few pixels asks for those, and `image` may then never be made.

    Nobody writes to a picture: several tasks may be reading it.
    """

    size: tuple[int, int]
    """The camera's width and height."""
    rows: int
    """Of the pixels that are sampled. A decoder may have left fewer than the camera's."""

    @property
    @abstractmethod
    def image(self) -> Image: ...

    @abstractmethod
    def resampled(self, resample: Resampler) -> Image: ...

    def prepare(self) -> None:
        """Make `image` now, on this thread."""

    def thumbnail(self, width: int, height: int) -> Image:
        """Average 16 pixels for each one kept, or 4 from a large frame.

        Fetching all of a 1080p frame from memory costs more than the net, so most rows are skipped.
        """

        def small(plane: Array) -> Array:
            if self.size[1] < 4 * height:
                return cv2.resize(cv2.resize(plane, (2 * width, 2 * height)), (width, height))
            skip = len(plane) // (3 * height)
            return cv2.resize(plane[skip :: 2 * skip + 1], (width, height))

        return self.resampled(small)

    def sample(self, across: Array, down: Array) -> Image:
        """The colours at float32 (rows, columns) places, in shares of the width and height."""

        def sampled(plane: Array) -> Array:
            x, y = across * plane.shape[1] - 0.5, down * len(plane) - 0.5
            return cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        return self.resampled(sampled)

    def spots(self, width: int, height: int) -> Image:
        """A grid of single pixels, with their noise left in."""
        return self.resampled(
            lambda plane: cv2.resize(plane, (width, height), interpolation=cv2.INTER_NEAREST)
        )


class BgrPicture(Picture):
    def __init__(self, image: Image) -> None:
        self._image, self.size, self.rows = image, (image.shape[1], len(image)), len(image)

    @property
    def image(self) -> Image:
        return self._image

    def resampled(self, resample: Resampler) -> Image:
        return resample(self._image)


class PlanarPicture(Picture):
    """Y, U and V planes, or one smaller BGR plane. It lets replay keep up with its decoder."""

    def __init__(
        self,
        planes: list[Array],
        size: tuple[int, int],
        decode: Callable[[], Image],
        bgr_from_yuv: Array | None = None,
    ) -> None:
        self._planes, self._decode, self._bgr_from_yuv = planes, decode, bgr_from_yuv
        self.size, self.rows = size, len(planes[0])
        self._image: Image | None = None

    @property
    def image(self) -> Image:
        if self._image is None:
            self._image = self._decode()
        return self._image

    def prepare(self) -> None:
        self._image = self.image

    def resampled(self, resample: Resampler) -> Image:
        samples = [resample(plane) for plane in self._planes]
        if self._bgr_from_yuv is None:
            return samples[0]
        return np.asarray(cv2.transform(cv2.merge(samples), self._bgr_from_yuv))
