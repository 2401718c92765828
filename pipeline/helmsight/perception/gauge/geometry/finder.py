"""Finding dials in a whole picture."""

import math
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.frames import shrunk
from helmsight.perception.panel.boxes import Candidate, overlap

STRIDE = 8
SIZE_UNIT_PX = 64
"""A box is given as its centre's offset in quarters of its size, and the logarithm of its size in
this unit."""
PADDING = 115

LIKELY, SURE = 0.45, 0.72
"""Below the first score a candidate must be read to be a dial; below the second, show a face."""

_FAINTEST = 0.18
_SMALLEST_PX = (
    46  # Screws and lamps this small look like dials, and no dial this small can be read.
)
_LEAST_ZOOM = 0.28  # Leaves a dial of 60 px the 17 that the net needs.
_TILE_OVERLAP_PX = 64
_SAME_OVERLAP = 0.45
_MOST = 64
_KERNEL = np.ones((3, 3), np.uint8)


def find_dials(engine: Engine, image: Image) -> list[Candidate]:
    """What may be dials, the likeliest first."""
    found = [c for window in _windows(engine, image) for c in _candidates(engine, image, *window)]
    kept: list[Candidate] = []
    for candidate in sorted(found, key=lambda candidate: -candidate.score)[: 4 * _MOST]:
        if all(overlap(candidate.box, other.box) < _SAME_OVERLAP for other in kept):
            kept.append(candidate)
    return kept[:_MOST]


def _windows(engine: Engine, image: Image) -> Iterator[tuple[Array, Array]]:
    """Corners and sizes: the whole picture, and tiles of one in which small dials would vanish."""
    size, tile = np.array(image.shape[1::-1]), np.array(engine.image_shape[2:0:-1])
    yield np.zeros(2, int), size
    if (np.sort(tile) / np.sort(size)).min() < _LEAST_ZOOM:
        reach = np.minimum(tile / _LEAST_ZOOM, size).astype(int)
        starts = [
            np.linspace(0, spare, 1 + math.ceil(spare * _LEAST_ZOOM / (side - _TILE_OVERLAP_PX)))
            for spare, side in zip(size - reach, tile, strict=True)
        ]
        for corner in product(*starts):
            yield np.array(corner, int), reach


def _candidates(engine: Engine, image: Image, corner: Array, size: Array) -> Iterator[Candidate]:
    window = image[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]
    small = shrunk(window, (np.sort(engine.image_shape[1:3]) / np.sort(size)).min())
    # The net knows dials any way up, so an upright picture is laid on its side.
    upright = size[1] > size[0]
    lying = cv2.transpose(small) if upright else small
    batch = np.full(engine.image_shape, PADDING, np.uint8)
    batch[0, : len(lying), : lying.shape[1]] = lying
    outputs = engine.run(image=batch)
    heat, boxes = outputs["heat"][0, 0], outputs["boxes"][0]
    rows, columns = np.nonzero((heat >= cv2.dilate(heat, _KERNEL)) & (heat > _FAINTEST))
    offsets, log_sizes = np.split(boxes[:, rows, columns].T.astype(float), 2, 1)
    sizes = SIZE_UNIT_PX * np.exp(log_sizes)
    centres = (np.column_stack([columns, rows]) + 0.5) * STRIDE + offsets * sizes / 4
    ends = np.stack([centres - sizes / 2, centres + sizes / 2], 1)[..., :: -1 if upright else 1]
    ends = np.clip(ends * size / small.shape[1::-1], 0, size)
    # A dial that a tile's inner edge cuts is whole in another tile, or in the whole picture.
    inner_edges = np.array([corner > 0, corner + size < image.shape[1::-1]])
    cut = (np.stack([ends[:, 0], size - ends[:, 1]], 1) < 8) & inner_edges
    extents = ends[:, 1] - ends[:, 0]
    whole = ~cut.any((1, 2)) & (extents.max(1) >= _SMALLEST_PX) & (extents.min(1) > 1)
    for box, score in zip((ends + corner)[whole], heat[rows, columns][whole], strict=True):
        yield Candidate(tuple(box.ravel().round(1).tolist()), float(score))
