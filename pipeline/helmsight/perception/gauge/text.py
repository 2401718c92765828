"""Cutting a dial's numerals and words out of a picture, and decoding what the text net reads.

The net takes a strip of crops laid side by side, each as wide as its text needs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeVar

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.perception.gauge.maps import NUMERAL_UNIT_PX, STRIDE, WORD_INSET, Heat
from helmsight.perception.gauge.peaks import peaks

ALPHABET = "_0123456789.-ABCDEFGHIJKLMNOPQRSTUVWXYZ%°/?"
"""The CTC blank, what the net can read, and "something else". It ignores case and spaces."""

NUMBER_AND_UNIT = re.compile(r"(-?\d[\d.]*)([A-Z%°].*)")

CROP_HEIGHT = 24
STEP_PX = 4
"""The net gives one set of chances for each step along the strip."""
LEAST_STEPS, MOST_STEPS = 7, 30

_FAINTEST, _FAINTEST_WORD = 0.22, 0.15
_MOST_NUMERALS, _MOST_WORDS = 28, 10
_LONGEST_WORD = 13  # Heights.
_LEAST_CHANCE = 0.01
_BEAM, _MOST_READINGS = 8, 4

Key = TypeVar("Key")

_FOLDED = str.maketrans(",²³µ\u00d7", ".23UX", " +()")


def spelled(printed: str) -> str:
    """A printed text as the net should read it."""
    text = printed.translate(_FOLDED).upper()
    return text if set(text) <= set(ALPHABET[1:]) else "?"


def cut_text(grey: Array, frame: Array) -> Array:
    """A contrast-stretched uint8 crop, `CROP_HEIGHT` high and a whole number of steps wide.

    `frame` has three rows: the text's centre, and the vectors spanning its width and height.
    """
    centre, along, down = frame
    width, height = np.hypot(*along), np.hypot(*down)
    span = max(width * 1.15 + 0.8 * height, 1.7 * height)
    steps = round(1.1 * span / height * CROP_HEIGHT / 1.6 / STEP_PX)
    columns = STEP_PX * min(max(steps, LEAST_STEPS), MOST_STEPS)
    axes = np.column_stack([along * span / width / columns, down * 1.6 / CROP_HEIGHT])
    origin = centre - axes @ ((columns - 1) / 2, (CROP_HEIGHT - 1) / 2)
    crop = cv2.warpAffine(
        grey,
        np.column_stack([axes, origin]),
        (columns, CROP_HEIGHT),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX)


def strips(crops: Sequence[Array], width: int) -> Iterator[tuple[Array, dict[int, slice]]]:
    """Strips (CROP_HEIGHT, width, 1) that hold the crops, and each crop's steps by its index."""
    left = list(range(len(crops)))
    while left:
        strip = np.zeros((CROP_HEIGHT, width, 1), np.uint8)
        places, start = {}, 0
        for index in left:
            end = start + crops[index].shape[1]
            if end <= width:
                strip[:, start:end, 0] = crops[index]
                places[index], start = slice(start // STEP_PX, end // STEP_PX), end
        left = [index for index in left if index not in places]
        yield strip, places


@dataclass(frozen=True)
class Printed:
    """A numeral or a word. Places and sizes are in MacuNet's input pixels."""

    readings: dict[str, float]
    """What it may say, with the chances; the likeliest first."""
    centre: Array
    width: float
    height: float
    is_numeral: bool
    """Whether MacuNet took it for one."""

    def best(self) -> str:
        return next(iter(self.readings), "?")


def text_frames(heat: Array, boxes: Array, *, words: bool) -> tuple[Array, Array]:
    """MacuNet's text boxes as frames (count, 3, 2) in its input pixels, and which are numerals.

    `boxes` holds log width, log height, the cosines of the text's direction and of twice that, and
    the two sines. The doubled angle gives the text's axis even where its way up is in doubt.
    """
    centres, _ = peaks(heat[Heat.NUMERAL], _FAINTEST, _MOST_NUMERALS)
    columns, rows = ((centres + 0.5) / STRIDE).astype(int).T
    frames = _frames(centres, boxes[:, rows, columns])
    others = _word_frames(heat[Heat.WORD], boxes) if words else frames[:0]
    return np.concatenate([frames, others]), np.arange(len(frames) + len(others)) < len(frames)


def _word_frames(heat: Array, boxes: Array) -> Array:
    """A frame around each stretch of heat, the hottest first. Long ones cannot be units."""
    # Where two lines of text lie close, only their crests are apart.
    crests = (heat > _FAINTEST_WORD) & (heat > 0.6 * cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    count, labels = cv2.connectedComponents(crests.astype(np.uint8), connectivity=4)
    rows, columns = np.nonzero(crests)
    cells = (np.column_stack([columns, rows]) + 0.5) * STRIDE - 0.5
    weights = (labels[rows, columns] == np.arange(1, count)[:, None]) * heat[rows, columns]
    weights = weights[np.argsort(-weights.max(1, initial=0))[: 2 * _MOST_WORDS]]
    shares = weights**2 / np.square(weights).sum(1, keepdims=True)
    frames = _frames(shares @ cells, boxes[:, rows, columns] @ shares.T)
    for frame, weight in zip(frames, weights, strict=True):
        points, height = cells[weight > 0] - frame[0], np.hypot(*frame[2])
        spread, axes = np.linalg.eigh((points.T * weight[weight > 0]) @ points)
        along = frame[1] / np.hypot(*frame[1])
        # A long word's own axis is surer than MacuNet's direction.
        if spread[1] > 6 * spread[0] and len(points) > 4 and abs(axes[:, 1] @ along) > 0.9:
            along = axes[:, 1] * np.sign(axes[:, 1] @ along)
        reach = points @ along
        frame[0] += along * (reach.max() + reach.min()) / 2 * (len(points) > 4)
        frame[1] = along * (max(np.ptp(reach) - 0.7 * STRIDE, 0) + 2 * WORD_INSET * height)
        frame[2] = along[::-1] * (-1, 1) * height
    width, height = np.linalg.norm(frames[:, 1:], axis=2).T
    return np.asarray(frames[width < _LONGEST_WORD * height][:_MOST_WORDS])


def _frames(centres: Array, boxes: Array) -> Array:
    log_width, log_height, cos, cos2, sin, sin2 = boxes
    axis = np.arctan2(sin2, cos2) / 2
    along = np.column_stack([np.cos(axis), np.sin(axis)])
    along[along[:, 0] * cos + along[:, 1] * sin < 0] *= -1
    width, height = NUMERAL_UNIT_PX * np.exp([log_width, log_height])[..., None]
    return np.stack([centres, along * width, along[:, ::-1] * (-1, 1) * height], 1)


def read_texts(
    engine: Engine, grey: Array, frames: Array, are_numerals: Array, zoom: float
) -> list[Printed]:
    """`grey` is MacuNet's input at `zoom` times the resolution."""
    fine = frames * zoom
    fine[:, 0] += (zoom - 1) / 2
    sizes = np.linalg.norm(frames[:, 1:], axis=2).tolist()
    texts = []
    for strip, places in strips([cut_text(grey, frame) for frame in fine], engine.input_shape[2]):
        letters = engine.run(strip[None])["letters"][0]
        steps: list[list[tuple[str, float]]] = [[] for _ in letters]
        rows, codes = np.nonzero(letters > _LEAST_CHANCE)
        likely = zip(rows.tolist(), codes.tolist(), letters[rows, codes].tolist(), strict=True)
        for row, code, chance in likely:
            steps[row].append((ALPHABET[code], chance))
        for index, place in places.items():
            width, height = sizes[index]
            readings = decode(steps[place])
            texts.append(Printed(readings, frames[index, 0], width, height, are_numerals[index]))
    return texts


def decode(steps: Sequence[Sequence[tuple[str, float]]]) -> dict[str, float]:
    """CTC beam search over each step's likely letters: texts and chances, the likeliest first."""
    blank = ALPHABET[0]
    paths = {("", blank): 1.0}
    for options in steps:
        grown: dict[tuple[str, str], float] = {}
        for (text, last), chance in paths.items():
            for letter, share in options:
                key = (text if letter in (blank, last) else text + letter, letter)
                grown[key] = grown.get(key, 0) + chance * share
        paths = grown if len(grown) <= _BEAM else dict(_likeliest(grown)[:_BEAM])
    readings: dict[str, float] = {}
    for (text, _), chance in paths.items():
        readings[text] = readings.get(text, 0) + chance
    return dict(_likeliest(readings)[:_MOST_READINGS])


def _likeliest(chances: dict[Key, float]) -> list[tuple[Key, float]]:
    return sorted(chances.items(), key=itemgetter(1), reverse=True)
