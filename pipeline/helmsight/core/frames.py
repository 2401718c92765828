"""Pictures and the moments they were taken."""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.clock import Moment
from helmsight.core.depth import BitDepth
from helmsight.core.errors import InputError
from helmsight.core.pictures import Picture

LONGEST_STEP_S = 5.0  # A longer step of a recording's timestamps, either way, is a jump.
MAX_SIDE_PX = 32_000  # OpenCV addresses pixels with 16 bits when it resamples.
_SAME_SHAPE = 0.005  # Scalers round sizes: 854x480 is the same picture as 1920x1080.


@dataclass(frozen=True)
class Frame:
    camera: str
    picture: Picture
    time_s: float
    """For records: Unix time aboard, the recording's own in a replay."""
    clock_s: float
    """The same moment on a clock that does not jump, for ages and rates."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height."""
    arrived_s: float | None = None
    """When a live camera's frame reached this process, on the clock of `clock_s`."""
    repeated: bool | None = None
    """Whether the camera has sent this picture before. None leaves it to the pipeline to tell."""

    @property
    def image(self) -> Image:
        return self.picture.image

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


def unmirrored(pixels: Array) -> Array:
    """A picture that had left and right swapped, the right way round."""
    return cv2.flip(pixels, 1)


def as_jpeg(image: Image, quality: int) -> Array:
    """The file's bytes, as uint8."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]


def as_bgr(pixels: Array, depth: BitDepth | None = None) -> Image:
    """Grey, BGR or BGRA pixels of 8 or 16 bits as contiguous 8-bit BGR.

    Give the frames of one camera one `depth`, in their order.
    """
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
        colours = pixels[..., :3] if pixels.ndim == 3 else pixels  # Alpha fills all 16 bits.
        pixels = (depth or BitDepth()).narrowed(colours)
    if pixels.shape[2:] == (3,):
        return np.ascontiguousarray(pixels)
    code = cv2.COLOR_BGRA2BGR if pixels.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR
    return cv2.cvtColor(pixels, code)
