"""Cutting a part out of a picture, at any size and turn."""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

Size = tuple[int, int]
"""Width and height in pixels."""


def cut_box(image: Image, box: tuple[float, ...], size: Size, margin: float) -> tuple[Image, Array]:
    """The box, grown by a share on each side, and the 2x3 map from that crop back to the image."""
    extent = np.subtract(box[2:], box[:2])
    scale = extent * (1 + 2 * margin) / size
    origin = box[:2] - margin * extent + scale / 2 - 0.5
    to_image = np.column_stack([np.diag(scale), origin])
    return resample(image, to_image, size), to_image


def resizing(old: Size, new: Size) -> Array:
    """The 2x3 map from a crop's pixels to those of the same crop at another size."""
    zoom = np.divide(new, old)
    return np.column_stack([np.diag(zoom), (zoom - 1) / 2])


def resample(image: Image, to_image: Array, size: Size) -> Image:
    """The crop whose pixels lie in the image where the 2x3 map puts them."""
    window = Window.of(image, to_image, size)
    return window.crop(window.pixels(image))


@dataclass(frozen=True)
class Window:
    """The part of a picture that a crop of `size` is drawn from."""

    rows: slice
    columns: slice
    halvings: int
    """Thin ticks alias unless the picture is halved down to near the wanted size first."""
    to_pixels: Array
    """The 2x3 map from the crop to the window's `pixels`."""
    size: Size

    @classmethod
    def of(cls, image: Image, to_image: Array, size: Size) -> "Window":
        spans, columns, rows = [], (-2, size[0] + 1), (-2, size[1] + 1)
        for (across, down, start), limit in zip(to_image.tolist(), image.shape[1::-1], strict=True):
            reach = [start + across * x + down * y for x in columns for y in rows]
            first = int(min(max(min(reach) - 1, 0), limit - 1))
            spans.append(slice(first, int(min(max(max(reach) + 2, first + 1), limit))))
        to_pixels, halvings = to_image.copy(), 0
        to_pixels[:, 2] -= spans[0].start, spans[1].start
        least_px = min(span.stop - span.start for span in spans)
        while min(np.hypot(*to_pixels[:, :2])) > 1.7 and least_px >> halvings > 1:
            to_pixels, halvings = (to_pixels - (0, 0, 0.5)) / 2, halvings + 1
        return cls(spans[1], spans[0], halvings, to_pixels, size)

    def pixels(self, image: Image) -> Image:
        region = image[self.rows, self.columns]
        for _ in range(self.halvings):
            region = cv2.resize(region, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return region

    def crop(self, pixels: Image) -> Image:
        return cv2.warpAffine(
            pixels,
            self.to_pixels,
            self.size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
