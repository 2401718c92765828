"""Boxes around instruments."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from helmsight.core.arrays import Array, Box, Point

SAME_PLACE = 0.4
"""The overlap of two boxes of one instrument."""


@dataclass(frozen=True)
class Candidate:
    """What a finder takes for an instrument."""

    box: Box
    score: float


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (sum((b[2] - b[0]) * (b[3] - b[1]) for b in (one, other)) - shared)


def reading_order(boxes: Sequence[Box]) -> list[int]:
    """Indices, row by row from the top and from the left in each. A sub-dial follows its dial."""
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda index: boxes[index][1]):
        if rows and (boxes[index][1] + boxes[index][3]) / 2 < boxes[rows[-1][0]][3]:
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: boxes[index][0])]


def zoomed_box(box: Box, zoom: float) -> Box:
    """The same box in a picture `zoom` times as large."""
    return zoom * box[0], zoom * box[1], zoom * box[2], zoom * box[3]


def moved_box(box: Box, motion: Array) -> Box:
    """The box carried along and zoomed, but not turned."""
    x, y = (motion @ ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, 1)).tolist()
    half = abs(cv2.determinant(motion[:, :2])) ** 0.5 / 2
    across, down = (box[2] - box[0]) * half, (box[3] - box[1]) * half
    return round(x - across, 1), round(y - down, 1), round(x + across, 1), round(y + down, 1)
