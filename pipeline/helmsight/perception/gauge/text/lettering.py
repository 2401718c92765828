"""Where a dial's numerals and words are, and what they say."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box, Image
from helmsight.core.engine import Engine
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.maps import (
    NUMERAL_UNIT_PX,
    STRIDE,
    WORD_INSET,
    Heat,
    stretch_box,
)
from helmsight.perception.gauge.geometry.peaks import peaks
from helmsight.perception.gauge.text.ink import inked_frames
from helmsight.perception.gauge.text.legend import needs_second_look
from helmsight.perception.gauge.text.recogniser import Printed, read_texts

_FAINTEST_NUMERAL, _FAINTEST_WORD = 0.22, 0.28
_CREST = 0.7  # Of the heat nearby.
_MOST_NUMERALS, _MOST_WORDS = 28, 10
_LONGEST = 12  # Heights. No unit is longer.
# Text is read this much finer than MacuNet's input, in a picture that has this many more pixels.
_SHARPER, _SPARE_PIXELS = 1.5, 1.15
_MOST_REREAD = 3
_REFRAMED = np.array([[1, 1.1, 0.8], [1, 1.05, 1.2]])[..., None]  # Factors on a frame's rows.


@dataclass(frozen=True)
class Lettering:
    """Nothing is read until it is asked for."""

    engine: Engine
    maps: DialMaps
    grey: Array
    way_up: int = 1

    @classmethod
    def of(cls, engine: Engine, image: Image, box: Box, maps: DialMaps) -> "Lettering":
        sharp = maps.crop
        if maps.to_image.diagonal().max() > _SPARE_PIXELS:
            sharp = stretch_box(image, box, round(len(sharp) * _SHARPER))[0]
        return cls(engine, maps, cv2.cvtColor(sharp, cv2.COLOR_BGR2GRAY))

    @property
    def _way(self) -> Array:
        return np.array([[1], [self.way_up], [self.way_up]])

    def turned(self) -> "Lettering":
        return replace(self, way_up=-self.way_up)

    @cached_property
    def numerals(self) -> list[Printed]:
        heat, boxes = self.maps.outputs["heat"][Heat.NUMERAL], self.maps.outputs["boxes"]
        centres, _ = peaks(heat, _FAINTEST_NUMERAL, _MOST_NUMERALS)
        columns, rows = ((centres + 0.5) / STRIDE).astype(int).T
        return self._read(
            self._way * box_frames(centres, boxes[:, rows, columns]), are_numerals=True
        )

    @cached_property
    def words(self) -> list[Printed]:
        frames = _word_frames(self.maps.outputs["heat"][Heat.WORD], self.maps.outputs["boxes"])
        return self._read(self._way * frames, are_numerals=False)

    @cached_property
    def words_closely(self) -> list[Printed]:
        """With those that are found by their ink; the doubtful ones are read several times."""
        numerals = np.reshape([x.frame for x in self.numerals], (-1, 3, 2))
        frames = inked_frames(self.maps, self.grey, numerals)
        words = self.words + self._read(frames, are_numerals=False)
        doubtful = [word for word in words if needs_second_look(word)][:_MOST_REREAD]
        frames = np.reshape([word.frame * _REFRAMED for word in doubtful], (-1, 3, 2))
        again = iter(self._read(frames, are_numerals=False))
        return [x.merged([next(again) for _ in _REFRAMED]) if x in doubtful else x for x in words]

    def _read(self, frames: Array, *, are_numerals: bool) -> list[Printed]:
        readings = read_texts(self.engine, self.grey, frames, len(self.grey) / len(self.maps.crop))
        return [Printed(*pair, are_numerals) for pair in zip(readings, frames, strict=True)]


def box_frames(centres: Array, boxes: Array) -> Array:
    """MacuNet's text boxes as frames (count, 3, 2), in its input pixels.

    `boxes` holds log width, log height, the cosines of the text's direction and of twice that, and
    the two sines. The doubled angle gives the text's axis even where its way up is in doubt.
    """
    log_width, log_height, cos, cos2, sin, sin2 = boxes
    axis = np.arctan2(sin2, cos2) / 2
    along = np.column_stack([np.cos(axis), np.sin(axis)])
    along[along[:, 0] * cos + along[:, 1] * sin < 0] *= -1
    width, height = NUMERAL_UNIT_PX * np.exp([log_width, log_height])[..., None]
    return np.stack([centres, along * width, along[:, ::-1] * (-1, 1) * height], 1)


def _word_frames(heat: Array, boxes: Array) -> Array:
    """(count, 3, 2) in MacuNet's pixels: a frame around each stretch of heat, the hottest first."""
    # Where two lines of text lie close, only their crests are apart.
    crests = (heat > _FAINTEST_WORD) & (heat > _CREST * cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    count, labels = cv2.connectedComponents(crests.astype(np.uint8), connectivity=4)
    rows, columns = np.nonzero(crests)
    cells = (np.column_stack([columns, rows]) + 0.5) * STRIDE - 0.5
    weights = (labels[rows, columns] == np.arange(1, count)[:, None]) * heat[rows, columns]
    weights = weights[np.argsort(-weights.max(1, initial=0))[: 2 * _MOST_WORDS]]
    shares = weights**2 / np.square(weights).sum(1, keepdims=True)
    frames = box_frames(shares @ cells, boxes[:, rows, columns] @ shares.T)
    width, height = np.linalg.norm(frames[:, 1:], axis=2).T
    along = frames[:, 1] / width[:, None]
    reach = along @ cells.T - (along * frames[:, 0]).sum(1, keepdims=True)
    first = reach.min(1, where=weights > 0, initial=0)
    last = reach.max(1, where=weights > 0, initial=0)
    frames[:, 0] += along * ((first + last) / 2)[:, None]
    length = last - first + 2 * WORD_INSET * height
    frames[:, 1] = along * length[:, None]
    return np.asarray(frames[length < _LONGEST * height][:_MOST_WORDS])
