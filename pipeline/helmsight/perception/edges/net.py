"""The edge net on a picture of any size."""

import math
from itertools import product

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine

_OVERLAP_PX = 64


def net_edges(engine: Engine, image: Image) -> Array:
    """float32 strength, 0 to 255. A picture larger than the net's input is done in tiles."""
    tile = engine.image_shape[1:3]
    height, width = image.shape[:2]
    spare = max(tile[0] - height, 0), max(tile[1] - width, 0)
    padded = cv2.copyMakeBorder(image, 0, spare[0], 0, spare[1], cv2.BORDER_REFLECT)
    rows, columns = map(_spans, padded.shape[:2], tile)
    strength = np.zeros(padded.shape[:2], np.float32)
    for (down, down_share), (across, across_share) in product(rows, columns):
        found = engine.run(image=np.ascontiguousarray(padded[None, down, across]))["edges"][0]
        found = cv2.resize(found, tile[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
        strength[down, across] += found * (255 * down_share[:, None]) * across_share
    return strength[:height, :width]


def _starts(side: int, tile: int) -> Array:
    count = 1 + math.ceil(max(side - tile, 0) / (tile - _OVERLAP_PX))
    return np.linspace(0, max(side - tile, 0), count).astype(int)


def _spans(side: int, tile: int) -> list[tuple[slice, Array]]:
    """Each tile along one axis, with its share of each pixel: one fades into the next."""
    spans = [slice(start, start + tile) for start in _starts(side, tile)]
    inward = np.minimum(np.arange(1, tile + 1), np.arange(tile, 0, -1)).astype(np.float32) ** 2
    total = np.zeros(side, np.float32)
    for span in spans:
        total[span] += inward
    return [(span, inward / total[span]) for span in spans]
