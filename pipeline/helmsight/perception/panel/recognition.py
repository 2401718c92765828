"""Whether a face is the one in a template, whatever the light and whatever lies across it.

Holding a face asks much less, since two dials of one maker share their bezel and their ticks. So
the faces are also compared mark by mark. A mark is a small patch of ink that stands alone, such as
a digit. A needle, a cable or a shadow is too long to be one, and glare only takes marks away, but
another face has other marks in their places.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image, Point
from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.matching import corners, detail, match, then
from helmsight.perception.panel.window import resample, resizing

# Faces are compared at this size, or smaller if they have few pixels. All lengths here are at it.
_SIDE_PX, _MOST_ENLARGED = 224, 1.3
_SLACK_PX = 2  # For perspective, which the alignment leaves out.

_POINTS, _PATCH_PX, _SAME_PATCH = 80, 13, 0.6
# Of those patches. A half-covered face keeps a half, and an unrelated one a quarter at most.
_LEAST_SAME = 0.35

_INK = 45  # Levels of `detail`.
_THINNEST_PX, _LONGEST_PX, _LEAST_AREA_PX = 5, 30, 12
_SAME_MARK = 0.7
# The paper around a mark, and how much of it may be lighter or darker than it was, by how much.
_PAPER_PX, _PAPER_RIM_PX, _MOST_SHADED, _SHADED = 8, 5, 0.2, 0.3
_SAME_SPOT_PX, _OTHER_SPOT_PX = 16, 30
_REPRINTED_SPOTS = 4  # Two needles, and whatever else crosses a face, account for fewer.


class _Look(NamedTuple):
    grey: Array
    detail: Array

    @classmethod
    def of(cls, crop: Image) -> "_Look":
        return cls(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), detail(crop))


def is_same_face(template: FaceTemplate, image: Image, to_image: Array) -> bool:
    """`to_image` is the 2x3 map from the template's pixels to roughly where the face is now."""
    zoom = min(_SIDE_PX / max(template.size), _MOST_ENLARGED * np.hypot(*to_image[:, :2]).min())
    size = max(round(zoom * template.size[0]), 1), max(round(zoom * template.size[1]), 1)
    known = _Look.of(cv2.resize(template.crop, size, interpolation=cv2.INTER_AREA))
    face = template.mask(size, _PAPER_PX)
    points = corners(known.detail, _POINTS, face)
    to_image = then(resizing(size, template.size), to_image)
    seen = _Look.of(resample(image, to_image, size))
    for _ in range(2):
        motion, _ = match(known.detail, points, seen.detail)
        if motion is None or np.abs(cv2.transform(points[None], motion) - points).max() < 0.5:
            break
        to_image = then(motion, to_image)
        seen = _Look.of(resample(image, to_image, size))

    corners_px = points.astype(int) - _PATCH_PX // 2
    scores = [_likeness(known, seen, x, y, _PATCH_PX, _PATCH_PX) for x, y in corners_px]
    if sum(score > _SAME_PATCH for score in scores) < _LEAST_SAME * len(scores):
        return False
    return not _is_reprinted(known, seen, face)


def _is_reprinted(known: _Look, seen: _Look, face: Array) -> bool:
    # Ink is the rarer of light and dark, so it is on the side of the longer tail.
    ink_sign = 1 if ((known.detail[face > 0] - 128.0) ** 3).sum() > 0 else -1
    lost = list(_changed_marks(known, seen, face, ink_sign))
    if len(lost) < _REPRINTED_SPOTS:
        return False
    gained = list(_changed_marks(seen, known, face, ink_sign))
    spots: list[Point] = []
    for mark in lost:
        is_replaced = any(math.dist(mark, other) < _SAME_SPOT_PX for other in gained)
        if is_replaced and all(math.dist(mark, spot) > _OTHER_SPOT_PX for spot in spots):
            spots.append(mark)
    return len(spots) >= _REPRINTED_SPOTS


def _changed_marks(one: _Look, other: _Look, face: Array, ink_sign: int) -> Iterator[Point]:
    """The centre of each mark of `one` that `other` lacks, though the paper there is in view."""
    ink = (ink_sign * (one.detail.astype(np.int16) - 128) > _INK).astype(np.uint8)
    _, _, stats, centres = cv2.connectedComponentsWithStats(ink)
    for (*place, area), (x, y) in zip(stats[1:].tolist(), centres[1:].tolist(), strict=True):
        is_mark = min(place[2:]) >= _THINNEST_PX and max(place[2:]) <= _LONGEST_PX
        if not (is_mark and area >= _LEAST_AREA_PX and face[int(y), int(x)]):
            continue
        left, top, width, height = place
        if _likeness(one, other, left - 2, top - 2, width + 4, height + 4) < _SAME_MARK:
            papers = _paper(one, *place), _paper(other, *place)
            if (np.abs(papers[0] - papers[1]) > _SHADED).mean() < _MOST_SHADED:
                yield x, y


def _part(picture: Array, left: int, top: int, width: int, height: int, margin: int) -> Array:
    """Where it leaves the picture, the border is repeated."""
    middle = float(left + (width - 1) / 2), float(top + (height - 1) / 2)
    return cv2.getRectSubPix(picture, (width + 2 * margin, height + 2 * margin), middle)


def _likeness(one: _Look, other: _Look, left: int, top: int, width: int, height: int) -> float:
    patch = _part(one.detail, left, top, width, height, 0)
    around = _part(other.detail, left, top, width, height, _SLACK_PX)
    return float(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED).max())


def _paper(look: _Look, left: int, top: int, width: int, height: int) -> Array:
    """The brightness of a rim of pixels around a mark, relative to what is usual there."""
    part = _part(look.grey, left, top, width, height, _PAPER_PX)
    rim = np.ones(part.shape, bool)
    rim[_PAPER_RIM_PX:-_PAPER_RIM_PX, _PAPER_RIM_PX:-_PAPER_RIM_PX] = False
    # The 5 levels keep the noise of a black face from counting as shade.
    return np.asarray(part[rim] / (np.median(part) + 5))
