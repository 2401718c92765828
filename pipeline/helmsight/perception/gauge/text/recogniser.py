"""Cutting a dial's numerals and words out of a picture, and decoding what the text net reads.

The net takes a strip of crops laid side by side, each as wide as its text needs.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TypeVar

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine

ALPHABET = "_0123456789.-ABCDEFGHIJKLMNOPQRSTUVWXYZ%°/?"
"""The CTC blank, what the net can read, and "something else". It ignores case and spaces."""

NUMBER_AND_UNIT = re.compile(r"(-?\d[\d.]*)([A-Z%°].*)")

CROP_HEIGHT = 24
STEP_PX = 4
"""The net gives one set of chances for each step along the strip."""
LEAST_STEPS, MOST_STEPS = 7, 34
_STEPS_PER_HEIGHT = CROP_HEIGHT / 1.6 / STEP_PX

_LEAST_CHANCE = 0.01
_BEAM, _MOST_READINGS = 8, 6
_UNREAD = 0.3  # The chance of the likeliest reading.
_GARBLED = re.compile(r"[?X]|[10O]0")  # Or with what is left of a multiplier.
_SHORT_WORD = (1.8, 9)  # Heights: from x10 to THOUSANDS.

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
    width, height = math.hypot(*along), math.hypot(*down)
    span = max(width * 1.15 + 0.8 * height, 1.7 * height)
    # Long words are stretched, so that the zeros of a multiplier can be counted.
    steps = round((1.1 * span + 0.3 * max(width - 3 * height, 0)) / height * _STEPS_PER_HEIGHT)
    columns = STEP_PX * min(max(steps, LEAST_STEPS), MOST_STEPS)
    across, below = along * (span / width / columns), down * (1.6 / CROP_HEIGHT)
    origin = centre - across * ((columns - 1) / 2) - below * ((CROP_HEIGHT - 1) / 2)
    crop = cv2.warpAffine(
        grey,
        np.array([across, below, origin]).T,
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


@dataclass(frozen=True, eq=False)
class Printed:
    """A numeral or a word. Places and sizes are in MacuNet's input pixels."""

    readings: dict[str, float]
    """What it may say, with the chances; the likeliest first."""
    frame: Array
    is_numeral: bool
    """Whether MacuNet took it for one."""

    @property
    def centre(self) -> Array:
        return np.asarray(self.frame[0])

    @property
    def width(self) -> float:
        return math.hypot(*self.frame[1])

    @property
    def height(self) -> float:
        return math.hypot(*self.frame[2])

    def merged(self, others: Sequence["Printed"]) -> "Printed":
        """With the mean of several readings of one text. A surer reading counts for more."""
        texts, chances = (self, *others), defaultdict[str, float](float)
        for text in texts:
            for reading, chance in text.readings.items():
                chances[reading] += chance * text.chance() / sum(map(Printed.chance, texts))
        return replace(self, readings=dict(_likeliest(chances)))

    def lies_on(self, other: "Printed") -> bool:
        axes = other.frame[1:]
        return bool(
            np.abs(axes @ (self.centre - other.centre) / np.square(axes).sum(1)).max() < 0.5
        )

    def best(self) -> str:
        return next(iter(self.readings), "?")

    def chance(self) -> float:
        return self.readings.get(self.best(), 0)

    def is_unread(self) -> bool:
        """Whether it has the shape of a short word, and its letters cannot be made out."""
        is_short = _SHORT_WORD[0] < self.width / self.height < _SHORT_WORD[1]
        return is_short and (self.chance() < _UNREAD or bool(_GARBLED.search(self.best())))


def read_texts(engine: Engine, grey: Array, frames: Array, zoom: float) -> list[dict[str, float]]:
    """What `decode` gives for each frame. `grey` is MacuNet's input at `zoom` times the size."""
    fine = frames * zoom
    fine[:, 0] += (zoom - 1) / 2
    texts = {}
    for strip, places in strips([cut_text(grey, frame) for frame in fine], engine.image_shape[2]):
        letters = engine.run(image=strip[None])["letters"][0]
        steps: list[list[tuple[str, float]]] = [[] for _ in range(len(letters))]
        rows, codes = np.nonzero(letters > _LEAST_CHANCE)
        likely = zip(rows.tolist(), codes.tolist(), letters[rows, codes].tolist(), strict=True)
        for row, code, chance in likely:
            steps[row].append((ALPHABET[code], chance))
        for index, place in places.items():
            texts[index] = decode(steps[place])
    return [texts[index] for index in sorted(texts)]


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
