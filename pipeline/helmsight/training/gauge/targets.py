"""MacuNet's training targets, from rendered dials and from real labelled ones."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.perception.gauge.geometry.maps import (
    NUMERAL_UNIT_PX,
    POINTER,
    STRIDE,
    TICK,
    WORD_INSET,
    Heat,
)
from helmsight.rendering.dial.marks import bars, fill, polar, project
from helmsight.training.gauge.photos import ReadDial, warped
from helmsight.training.gauge.shots import Shot

UNKNOWN = 255
_HIDDEN = 0.9  # The opacity of a cover through which nothing is made out.

# The real masks draw ticks and pointer as bars about this wide, in radii of the scale.
BAR_WIDTH = 0.052


@dataclass
class Example:
    image: Image
    mask: Array
    heat: Array
    """float16 (len(Heat), cells, cells)."""
    known: Array
    """Which heat maps are labelled."""
    boxes: Array
    """float16 (6, cells, cells), as `box_frames` reads them."""

    @classmethod
    def empty(cls, image: Image) -> "Example":
        cells = (len(image) // STRIDE,) * 2
        return cls(
            image,
            np.zeros(image.shape[:2], np.uint8),
            np.zeros((len(Heat), *cells), np.float16),
            np.ones(len(Heat), np.float32),
            np.zeros((6, *cells), np.float16),
        )

    def mark(self, channel: Heat, points: Array, spread: float) -> Array:
        """Draw a Gaussian at each point; returns them, (points, cells, cells)."""
        cells = (np.reshape(points, (-1, 2)).astype(np.float32) + 0.5) / STRIDE - 0.5
        grid = np.arange(self.heat.shape[1], dtype=np.float32)
        across, down = np.exp(-0.5 * np.minimum((grid - cells.T[..., None]) ** 2 / spread**2, 9**2))
        blobs: Array = down[:, :, None] * across[:, None]
        # Values too small for float16 are slow to convert.
        heat = blobs.max(0, initial=0)
        self.heat[channel] = heat * (heat > 1e-3)
        return blobs

    def mark_scale(self, view: Array, first_rad: float, last_rad: float) -> None:
        self.mark(Heat.PIVOT, project(view, np.zeros(2)), 1.5)
        self.mark(Heat.FIRST, project(view, polar(first_rad)), 1.3)
        self.mark(Heat.LAST, project(view, polar(last_rad)), 1.3)
        self.mark(Heat.RIDGE, project(view, polar(np.linspace(first_rad, last_rad, 220))), 0.9)

    def hide(self, opacity: Array) -> None:
        """What is hidden has no mask and no heat. The pivot and the tip follow from what shows."""
        if not opacity.any():
            return
        hidden = (cv2.resize(opacity, self.mask.shape) > _HIDDEN).astype(np.uint8)
        self.mask[(hidden > 0) & (self.mask != UNKNOWN)] = 0
        deep = cv2.erode(hidden, np.ones((9, 9), np.uint8))
        seen = [x for x in Heat if x not in (Heat.PIVOT, Heat.TIP)]
        self.heat[seen] *= 1 - deep[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]


def _along(frame: Array) -> Array:
    """Square frames (count, 3, 2) along a word's middle line."""
    width, height = np.linalg.norm(frame[1:], axis=1)
    reach = max(width / 2 - WORD_INSET * height, 0)
    offsets = np.linspace(-reach, reach, 1 + int(2 * reach / STRIDE + 0.9))
    squares = np.tile(frame * [[1], [height / width], [1]], (len(offsets), 1, 1))
    if len(offsets) > 1:
        squares[:, 0] += offsets[:, None] * frame[1] / width
    return squares


def rendered_example(shot: Shot, size: int) -> Example:
    shrink = size / len(shot.image)
    example = Example.empty(cv2.resize(shot.image, (size, size), interpolation=cv2.INTER_AREA))
    offset = shrink / 2 - 0.5
    view = np.array([[shrink, 0, offset], [0, shrink, offset], [0, 0, 1]]) @ shot.image_from_plane
    scales = shot.dial.scales
    example.mark_scale(view, *np.sort(scales[0].angles_rad[[0, -1]]))
    example.mark(Heat.MAJOR, project(view, np.vstack([scale.majors for scale in scales])), 0.9)

    numerals = [numeral.frame(view) for scale in scales for numeral in scale.numerals]
    words = [_along(word.frame(view)) for word in shot.dial.words if max(word.text) < "\u0400"]
    frames = np.concatenate([numerals, *words])
    blobs = [
        example.mark(Heat.NUMERAL, frames[: len(numerals), 0], 1.1),
        example.mark(Heat.WORD, frames[len(numerals) :, 0], 0.85),
    ]
    nearest = np.concatenate(blobs).argmax(0)
    sizes = np.linalg.norm(frames[:, 1:], axis=2)
    turn = np.arctan2(frames[:, 1, 1], frames[:, 1, 0])[:, None] * (1, 2)
    boxes = np.column_stack([np.log(sizes / NUMERAL_UNIT_PX), np.cos(turn), np.sin(turn)])
    example.boxes[:] = boxes.T[:, nearest]

    # Unsmoothed filling adds about a pixel to a bar's width.
    pixel = 2 / np.linalg.norm(np.ptp(project(view, polar(np.arange(4) * np.pi / 2)), axis=0)) * 1.4
    for scale in scales:
        width = min(BAR_WIDTH, 0.62 * np.median(np.abs(np.diff(scale.ticks_rad)))) - pixel
        majors = np.arctan2(scale.majors[:, 0], -scale.majors[:, 1])
        for angles, reach in ((scale.ticks_rad, scale.tick_reach), (majors, scale.major_reach)):
            ticks = bars(angles, reach[0] - 0.005, reach[1] + 0.005, max(width, 0.001))
            fill(example.mask, project(view, ticks), [TICK], smooth=False)
    tips = []
    if (crossing := shot.crossing()) is not None:
        tips.append((shot.pose.parallax(), crossing))
    if shot.rival_rad is not None:
        tips.append((np.zeros(2), polar(shot.rival_rad)))
    for root, tip in tips:
        x, y = tip - root
        bar = bars(np.arctan2([x], -y), 0, np.hypot(x, y) - 0.03, BAR_WIDTH - pixel) + root
        fill(example.mask, project(view, bar), [POINTER], smooth=False)
    if tips:
        example.mark(Heat.TIP, project(view, np.array(tips)[:, 1]), 1.3)
    return example


def read_example(rng: Generator, dial: ReadDial, backdrops: list[Image], size: int) -> Example:
    image, view, hidden = dial.spoiled(rng, backdrops)
    zoom = size / len(image)
    view = np.array([[zoom, 0, zoom / 2 - 0.5], [0, zoom, zoom / 2 - 0.5], [0, 0, 1]]) @ view
    example = Example.empty(cv2.resize(image, (size, size)))
    example.mask[:], example.known[Heat.MAJOR :] = UNKNOWN, 0
    example.mark_scale(view, *dial.ends_rad)
    example.mark(Heat.TIP, project(view, polar(dial.needle_rad)), 1.3)
    example.hide(hidden)
    return example


def real_example(
    rng: Generator, crop: Image, mask: Array | None, keypoints: dict[Heat, Array]
) -> Example:
    """A labelled, square crop, turned and tilted at random. Keypoints are in its pixels."""
    size, (image, view) = len(crop), warped(rng, crop)
    example = Example.empty(image)
    example.mask[:] = UNKNOWN
    if mask is not None:
        fine_view = view @ np.diag([size / len(mask), size / len(mask), 1])
        fine_view[:, 2] += view[:, :2].sum(1) * (size / len(mask) - 1) / 2
        example.mask = cv2.warpPerspective(mask, fine_view, (size, size), flags=cv2.INTER_NEAREST)
    example.known[:] = 0
    for channel, point in keypoints.items():
        example.mark(channel, project(view, point), 1.5 if channel == Heat.PIVOT else 1.3)
        example.known[channel] = 1
    return example
