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
from helmsight.training.gauge.shots import Shot

UNKNOWN = 255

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
    first, last = np.sort(scales[0].angles_rad[[0, -1]])
    example.mark(Heat.PIVOT, project(view, np.zeros(2)), 1.5)
    example.mark(Heat.FIRST, project(view, polar(first)), 1.3)
    example.mark(Heat.LAST, project(view, polar(last)), 1.3)
    example.mark(Heat.RIDGE, project(view, polar(np.linspace(first, last, 220))), 0.9)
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
    if (crossing := shot.crossing()) is not None:
        lift = shot.pose.parallax()
        length = np.hypot(*(crossing - lift))
        example.mark(Heat.TIP, project(view, crossing), 1.3)
        bar = bars(np.array([shot.needle_rad]), 0, length - 0.03, BAR_WIDTH - pixel) + lift
        fill(example.mask, project(view, bar), [POINTER], smooth=False)
    return example


def cover_part(example: Example, rng: Generator, texture: Image) -> Example:
    """Something in front of the dial. What it hides has no heat."""
    size = len(example.image)
    hidden = np.zeros((size, size), np.uint8)
    outline = polar(np.sort(rng.uniform(0, 2 * np.pi, 7)), size * rng.uniform(0.15, 0.6))
    fill(hidden, outline + rng.uniform(0, size, 2), [1], smooth=False)
    deep = cv2.erode(hidden, np.ones((15, 15), np.uint8))[
        STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE
    ]
    image = np.where(hidden[..., None], texture, example.image)
    heat = example.heat * (1 - deep)
    return Example(image, example.mask * (1 - hidden), heat, example.known, example.boxes)


def real_example(
    rng: Generator, crop: Image, mask: Array | None, keypoints: dict[Heat, Array]
) -> Example:
    """A labelled, square crop, turned and tilted at random. Keypoints are in its pixels."""
    size = len(crop)
    turn = rng.uniform(-180, 180) if rng.random() < 0.6 else rng.normal(0, 8)
    affine = cv2.getRotationMatrix2D((size / 2, size / 2), turn, rng.uniform(0.9, 1.08))
    corners = np.array([[0, 0], [size, 0], [size, size], [0, size]], np.float32)
    moved = corners + rng.normal(0, 0.025 * size, (4, 2)).astype(np.float32)
    view = cv2.getPerspectiveTransform(corners, moved) @ np.vstack([affine, (0, 0, 1)])
    example = Example.empty(
        cv2.warpPerspective(crop, view, (size, size), borderMode=cv2.BORDER_REPLICATE)
    )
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
