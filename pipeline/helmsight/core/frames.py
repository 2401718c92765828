"""Pictures and the moments they were taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.clock import Moment
from helmsight.core.errors import InputError

MAX_SIDE_PX = 32_000  # OpenCV addresses pixels with 16 bits when it resamples.
_SAME_SHAPE = 0.005  # Scalers round sizes: 854x480 is the same picture as 1920x1080.


@dataclass(frozen=True)
class Planes:
    """A picture as its decoder left it, for work that looks at few of its pixels."""

    arrays: Sequence[Array]
    """One of BGR; or Y, U and V. Each spans the whole picture, at a size of its own."""
    size: tuple[int, int]
    """The camera's width and height."""
    whole: Callable[[], Image]
    """Decodes all of it, once, on any thread."""
    to_bgr: Array | None = None
    """3x4, for Y, U and V."""

    @classmethod
    def of(cls, image: Image) -> "Planes":
        return cls([image], (image.shape[1], len(image)), lambda: image)

    def thumbnail(self, width: int, height: int) -> Image:
        """Average 16 pixels for each one kept, or 4 from a large frame.

        Fetching all of a 1080p frame from memory costs more than the net, so most rows are skipped.
        """

        def small(plane: Array) -> Array:
            if self.size[1] < 4 * height:
                return cv2.resize(cv2.resize(plane, (2 * width, 2 * height)), (width, height))
            skip = len(plane) // (3 * height)
            return cv2.resize(plane[skip :: 2 * skip + 1], (width, height))

        return self.bgr([small(plane) for plane in self.arrays])

    def bgr(self, samples: Sequence[Array]) -> Image:
        """From the same places in each plane."""
        return samples[0] if self.to_bgr is None else cv2.transform(cv2.merge(samples), self.to_bgr)


@dataclass(frozen=True)
class Frame:
    """Nobody writes to `image` once the frame exists: several tasks may be reading it."""

    camera: str
    pixels: Image | Planes
    time_s: float
    """For records: Unix time aboard, the recording's own in a replay."""
    clock_s: float
    """The same moment on a clock that does not jump, for ages and rates."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height."""
    arrived_s: float | None = None
    """When a live camera's frame reached this process, on the clock of `clock_s`."""
    repeated: bool = False
    """Whether a live camera has sent this picture before."""

    @property
    def image(self) -> Image:
        return self.pixels.whole() if isinstance(self.pixels, Planes) else self.pixels

    @property
    def moment(self) -> Moment:
        return Moment(self.clock_s, self.clock_s if self.arrived_s is None else self.arrived_s)


def zoom_between(old: tuple[int, int], new: tuple[int, int]) -> float | None:
    """The factor from one picture size to another; None if their shapes differ."""
    across, down = new[0] / old[0], new[1] / old[1]
    return across if abs(across / down - 1) < _SAME_SHAPE else None


def shrunk(image: Image, zoom: float) -> Image:
    """The picture at `zoom` times its size. Halving first is quick, and does not alias."""
    size = np.maximum(np.rint(np.multiply(image.shape[1::-1], zoom)), 1).astype(int).tolist()
    while image.shape[1] >= 2 * size[0] and len(image) >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, len(image) // 2))
    return cv2.resize(image, size)


def as_jpeg(image: Image, quality: int) -> Array:
    """The file's bytes, as uint8."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]


def as_bgr(pixels: Array) -> Image:
    """Grey, BGR or BGRA pixels of 8 or 16 bits as contiguous 8-bit BGR."""
    if not (
        isinstance(pixels, np.ndarray)
        and pixels.size
        and pixels.dtype in (np.uint8, np.uint16)
        and (pixels.ndim == 2 or pixels.shape[2:] in ((1,), (3,), (4,)))
    ):
        is_array = isinstance(pixels, np.ndarray)
        found = f"{pixels.dtype} {pixels.shape}" if is_array else type(pixels).__name__
        raise InputError(f"Expected a uint8 image of shape (height, width, 3), got {found}.")
    if max(pixels.shape) > MAX_SIDE_PX:
        raise InputError(
            f"The image has a side over the limit of {MAX_SIDE_PX} px. Shrink it first."
        )
    if pixels.dtype == np.uint16:
        # Cameras of 10 to 14 bits leave the top bits empty.
        bits = max(8, int(pixels.max()).bit_length())
        pixels = (pixels >> (bits - 8)).astype(np.uint8)
    if pixels.shape[2:] == (3,):
        return np.ascontiguousarray(pixels)
    code = cv2.COLOR_BGRA2BGR if pixels.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR
    return cv2.cvtColor(pixels, code)
