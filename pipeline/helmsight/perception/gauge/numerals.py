"""Cutting numerals out of a picture and decoding what the numeral net makes of them."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.perception.gauge.maps import NUMERAL_UNIT_PX, STRIDE
from helmsight.perception.gauge.peaks import peaks

ALPHABET = "_0123456789.-EFLHC?"
"""The CTC blank, what a scale may be marked with, and "something else"."""

CROP_HEIGHT, CROP_WIDTH = 24, 48

_FAINTEST = 0.22
_MOST = 24


def cut_numeral(grey: Array, frame: Array) -> Array:
    """A contrast-stretched uint8 (24, 48, 1) crop.

    `frame` has three rows: the text's centre, and the vectors spanning its width and height.
    """
    centre, along, down = frame
    width, height = np.hypot(*along), np.hypot(*down)
    span = max(width * 1.1 + 0.7 * height, 1.9 * height)
    axes = np.column_stack([along * span / width / CROP_WIDTH, down * 1.6 / CROP_HEIGHT])
    origin = centre - axes @ ((CROP_WIDTH - 1) / 2, (CROP_HEIGHT - 1) / 2)
    crop = cv2.warpAffine(
        grey,
        np.column_stack([axes, origin]),
        (CROP_WIDTH, CROP_HEIGHT),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX)[..., None]


@dataclass(frozen=True)
class Numeral:
    text: str
    confidence: float
    centre: Array
    """In the net's input pixels."""


def numeral_frames(heat: Array, boxes: Array) -> Array:
    """MacuNet's numeral boxes as frames (count, 3, 2), in its input pixels.

    `boxes` holds log width, log height, the cosines of the text's direction and of twice that, and
    the two sines. The doubled angle gives the text's axis even where its way up is in doubt.
    """
    centres, _ = peaks(heat, _FAINTEST, _MOST)
    columns, rows = ((centres + 0.5) / STRIDE).astype(int).T
    log_width, log_height, cos, cos2, sin, sin2 = boxes[:, rows, columns]
    axis = np.arctan2(sin2, cos2) / 2
    along = np.column_stack([np.cos(axis), np.sin(axis)])
    along[along[:, 0] * cos + along[:, 1] * sin < 0] *= -1
    width, height = NUMERAL_UNIT_PX * np.exp([log_width, log_height])[..., None]
    return np.stack([centres, along * width, along[:, ::-1] * (-1, 1) * height], 1)


def read_numerals(engine: Engine, grey: Array, frames: Array, zoom: float) -> list[Numeral]:
    """`grey` is MacuNet's input at `zoom` times the resolution."""
    numerals = []
    fine = frames * zoom
    fine[:, 0] += (zoom - 1) / 2
    size = engine.input_shape[0]
    for start in range(0, len(frames), size):
        batch = np.zeros(engine.input_shape, np.uint8)
        for slot, frame in enumerate(fine[start : start + size]):
            batch[slot] = cut_numeral(grey, frame)
        letters = engine.run(batch)["letters"]
        for codes, chances, frame in zip(
            letters.argmax(2).tolist(), letters.max(2).tolist(), frames[start:], strict=False
        ):
            numerals.append(Numeral(*_decode(codes, chances), frame[0]))
    return numerals


def _decode(codes: list[int], chances: list[float]) -> tuple[str, float]:
    """Greedy CTC: the text, and the chance of its weakest letter."""
    runs = [
        (code, max(chance for _, chance in run))
        for code, run in groupby(zip(codes, chances, strict=True), key=itemgetter(0))
        if code
    ]
    return "".join(ALPHABET[code] for code, _ in runs), min((c for _, c in runs), default=0.0)
