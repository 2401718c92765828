"""Water, sky and obstacles, and what stands in the water."""

from functools import cache

import cv2
import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.maps import OBSTACLE, SKY, WATER, Obstacle, Scene

_FINEST = 2  # Times the net's input. A finer mask would only cost time.
_LOGIT_LEVELS = 10.0
_LEAST_WATER = 0.02
_LEAST_CELLS = 6
_MOST_OBSTACLES = 32
_NEAR_LINE = 0.012  # Of the height.
_KERNEL, _TALL = np.ones((3, 3), np.uint8), np.ones((7, 1), np.uint8)


def label_scene(engine: Engine, image: Image, camera: Camera, pixel_aspect: float = 1.0) -> Scene:
    """Raises InputError if the calibration is for another aspect ratio."""
    picture = BgrPicture(image)
    size, (_, height, width, _) = picture.size, engine.image_shape
    lens = camera.lens(size, pixel_aspect)
    logits = engine.run(image=picture.thumbnail(width, height)[None])["classes"][0]
    levels = np.clip(255 + _LOGIT_LEVELS * (logits - logits.max(0)), 0, 255).astype(np.uint8)
    fine = _likeliest(levels, (min(size[0], _FINEST * width), min(size[1], _FINEST * height)))
    # Whole rows are copied much faster than they are resized.
    wide = cv2.resize(fine, (size[0], len(fine)), interpolation=cv2.INTER_NEAREST_EXACT)
    mask = wide[(2 * np.arange(size[1]) + 1) * len(fine) // (2 * size[1])]
    if len(logits) != 3:
        return Scene(map=mask)
    coarse = _likeliest(levels, (width, height))
    obstacles = []
    for box, breaks_line in _standing(coarse):
        left, top, right, bottom = (np.tile(np.divide(size, (width, height)), 2) * box).tolist()
        bearing_deg = width_deg = None
        if lens:
            rays = lens.rays(np.array([[left, bottom], [right, bottom]]) - 0.5)
            forward, starboard, _ = camera.mount.body_from_camera() @ rays.T
            first, last = np.degrees(np.arctan2(starboard, forward)).tolist()
            turn_deg = (last - first + 180) % 360 - 180
            bearing_deg, width_deg = (first + turn_deg / 2 + 180) % 360 - 180, abs(turn_deg)
        obstacles.append(Obstacle((left, top, right, bottom), bearing_deg, width_deg, breaks_line))
    water, sky = (np.count_nonzero(coarse == kind) / coarse.size for kind in (WATER, SKY))
    return Scene(water=float(water), sky=float(sky), obstacles=tuple(obstacles), map=mask)


def _likeliest(levels: Array, size: tuple[int, int]) -> Array:
    """Each pixel's class, from uint8 scores (classes, rows, columns)."""
    best = cv2.resize(levels[0], size)
    mask = np.zeros_like(best)
    for kind, plane in enumerate(levels[1:], 1):
        scores = cv2.resize(plane, size)
        cv2.max(mask, cv2.compare(scores, best, cv2.CMP_GT) & kind, mask)
        cv2.max(best, scores, best)
    return np.asarray(mask)


def _standing(mask: Array) -> list[tuple[Array, bool]]:
    """Boxes, from left to right, and whether each breaks the sea-line."""
    water = mask == WATER
    if np.count_nonzero(water) < _LEAST_WATER * water.size:
        return []
    height, width = mask.shape
    line, slack = _far_edge(water), _NEAR_LINE * height + 1
    depth = np.arange(height, dtype=np.float32)[:, None] - line.astype(np.float32)
    above = mask[np.clip(line - slack, 0, height - 1).astype(int), np.arange(width)]
    # A shore from side to side is the sea-line itself. It is broken only where some of it is open.
    is_open = (above == SKY).mean() > 0.05
    standing = ((mask == OBSTACLE) & ((depth > slack) | is_open)).astype(np.uint8)
    # A sliver along the line is haze or the line's own blur, and would join all that stands on it.
    tall = cv2.morphologyEx(standing, cv2.MORPH_OPEN, _TALL)
    standing = np.where(np.abs(depth) > 2 * slack, standing, tall)
    _, top, _, rows = cv2.boundingRect(standing)
    if not rows:
        return []
    band = slice(top, top + rows)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(standing[band])
    stats[:, 1] += top
    wet, crossing = (
        np.bincount(labels[where[band] & (standing[band] > 0)], minlength=count)
        for where in (cv2.dilate(water.view(np.uint8), _KERNEL) > 0, np.abs(depth) <= slack + 1)
    )
    found = [n for n in range(1, count) if wet[n] and stats[n, 4] >= _LEAST_CELLS]
    largest = sorted(found, key=lambda n: -stats[n, 4])[:_MOST_OBSTACLES]
    boxes = np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    return [(boxes[n], bool(crossing[n])) for n in sorted(largest, key=lambda n: stats[n, 0])]


@cache
def _pairs(count: int) -> tuple[Array, Array]:
    """Of points that lie well apart."""
    return np.triu_indices(count, max(count // 6, 1))


def _far_edge(water: Array) -> Array:
    """In each column, the row of the straight line that most of the water's top edge follows."""
    columns = np.flatnonzero(water.any(0))
    columns = columns[:: len(columns) // 48 + 1]
    tops = water[:, columns].argmax(0)
    first, second = _pairs(len(columns))
    if not len(first):
        return np.full(water.shape[1], tops[0], float)
    slopes = (tops[second] - tops[first]) / (columns[second] - columns[first])
    starts = tops[first] - slopes * columns[first]
    below = (tops - starts[:, None] - slopes[:, None] * columns) / len(water)
    # What stands in the water lowers its top edge, and nothing raises it.
    best = ((np.abs(below) < _NEAR_LINE).sum(1) - 2 * (below < -_NEAR_LINE).sum(1)).argmax()
    return np.asarray(starts[best] + slopes[best] * np.arange(water.shape[1]))
