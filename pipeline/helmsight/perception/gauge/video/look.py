"""What a dial's print and needle look like on the unrolled face, whatever the light."""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.perception.gauge.video.needle import COLUMNS, RADII

PLACES = COLUMNS // 2
PLACE_RAD = 2 * np.pi / PLACES
BESIDE = 6
"""Places to each side that a needle and its shadow may cover."""

_REACH = 2 * BESIDE
_OFFSETS = np.arange(-_REACH, _REACH + 1)
_AROUND = (np.arange(PLACES)[:, None] + _OFFSETS) % PLACES
_TURNS = np.arange(-4, 5)  # Places by which two frames may differ on where the scale starts.
_HALF_BLADE = 0.09  # Radii of the scale, to each side of a needle's axis.
_BLADE = np.dstack([np.exp(-((np.outer(_OFFSETS, RADII) * PLACE_RAD / _HALF_BLADE) ** 4))] * 3)
_BLADE = _BLADE.round(2).astype(np.float32)
_ZONES = 4  # Of radius, each judged alone: a cable at the hub does not hide a hair-thin needle.
_TINY = 1e-6

# In logarithms a lamp or a shadow adds the same to a stroke and to the face beside it.
_LOG = np.log(np.arange(256, dtype=np.float32) + 16)
_GREY_AND_HUES = np.array([[0.2, 0.5, 0.3], [0, -1.5, 1.5], [0.75, -0.375, -0.375]])
_PRINT_ROW, _INK_SHARE = 10, 0.15  # The print is the sharpest share of the band from this row out.
_FADED = 0.4  # Of the contrast that the rest of the print has kept.
_CONTRASTS = 0.3, 2.0  # Beyond these, making up for haze would only magnify noise.


@dataclass(frozen=True)
class Sight:
    """One frame against a `Look`. Its arrays are by place on the face as it was learnt."""

    band: Image
    turn: int
    """Places from the learnt face to this frame's."""
    changed: Array
    """The strokes that the face does not have."""
    sharper: Array
    """How many times as sharp as when it was learnt."""
    contrast: float
    """Of the print, against what it was."""
    alike: float
    """The share of the learnt print that is still there; none if it is mirrored."""
    shown: Array
    """That share around each place, against the usual. Glare and rags take it to 0."""
    needle: Array
    """The likeness to the needle, up to 1."""


class Look:
    """A dial's print, its needle, and its face: all else that is there, a drag pointer included."""

    def __init__(self, band: Image, place: float) -> None:
        self._face, fine = _strokes(band)
        self._needle = self._face[at(_AROUND, place)] * _BLADE
        self._face[at(_AROUND, place)] -= self._needle
        free = abs(fine) * ~(near(place, BESIDE) | near(place + PLACES / 2, BESIDE))[:, None]
        self._places, self._rows = np.nonzero(free > np.quantile(free, 1 - _INK_SHARE))
        self._ink, self._sharpness = fine[self._places, self._rows], abs(fine).mean(1) + _TINY

    def compare(self, band: Image, turn: int) -> Sight:
        """`turn` need only be roughly right."""
        strokes, fine = _strokes(band)
        cells = (self._places + turn + _TURNS[:, None]) % PLACES * fine.shape[1] + self._rows
        found = fine.take(cells)
        fits, mirrored = (np.sign(x) @ np.sign(self._ink) for x in (found, fine[::-1].take(cells)))
        ratios, turn = found[fits.argmax()] / self._ink, turn + int(_TURNS[fits.argmax()])
        contrast = float(np.clip(np.median(abs(ratios)), *_CONTRASTS))
        is_left = (ratios > _FADED * contrast) & (fits.max() >= mirrored.max())
        left, whole = (np.bincount(self._places, x, PLACES)[_AROUND] for x in (is_left, None))
        changed = np.roll(strokes, -turn, 0) / contrast - self._face
        sharper = np.roll(abs(fine).mean(1), -turn) / (contrast * self._sharpness)
        shown, needle = (left.sum(1) + 1) / (whole.sum(1) + 1), self.likeness(changed, self._needle)
        shown /= np.median(shown[self._places])  # A hold that has slipped loses some everywhere.
        return Sight(band, turn, changed, sharper, contrast, float(is_left.mean()), shown, needle)

    def gone_from(self, sight: Sight, place: float) -> Array:
        """What has left a place: the needle, without the print that it lay on."""
        gone = self._needle - sight.changed[at(_AROUND, place)] * _BLADE
        return np.asarray(gone * (gone * self._needle > 0))

    def take_needle(self, sight: Sight, left_place: float) -> None:
        self._needle = self.gone_from(sight, left_place)

    def take_face(self, sight: Sight, place: float) -> None:
        """All but the needle at that place is face from now on."""
        still = sight.changed.copy()
        still[at(_AROUND, place)] *= _BLADE == 0
        self._face += still

    def likeness(self, strokes: Array, patch: Array) -> Array:
        """For each place: 1 where the strokes are the patch, and 0 where they share nothing."""
        own, whole = (_zoned(x**2 * _BLADE).sum((1, 2)) + _TINY for x in (patch, self._needle))
        shared = 2 * _slid(strokes, patch * _BLADE) / (_slid(strokes**2, _BLADE) + own[:, None])
        # Each zone that the needle reaches counts about alike, so a tail is not most of a needle.
        weights = whole / (whole + np.sort(whole)[_ZONES // 2] / 5)
        return np.asarray(weights @ shared / weights.sum())


def near(place: float, reach: float) -> Array:
    """A mask of the places."""
    return np.asarray(abs((np.arange(PLACES) - place + PLACES / 2) % PLACES - PLACES / 2) <= reach)


def at(values: Array, place: float) -> Array:
    return np.asarray(values[round(place) % PLACES])


def _strokes(band: Image) -> tuple[Array, Array]:
    """What stands out from its sides: (place, radius, 3) for needles, and finer grey for print."""
    light = cv2.LUT(cv2.transpose(cv2.resize(band, (PLACES, len(RADII)))), _LOG)
    ring = cv2.transform(np.vstack([light[-_REACH:], light, light[:_REACH]]), _GREY_AND_HUES)
    sharp, inside = cv2.GaussianBlur(ring, (1, 3), 0), slice(_REACH, -_REACH)
    fine = sharp[:, _PRINT_ROW:, 0] - cv2.blur(ring[:, _PRINT_ROW:, 0], (1, BESIDE + 1))
    return (sharp - cv2.blur(ring, (1, len(_OFFSETS))))[inside], fine[inside]


def _zoned(strokes: Array) -> Array:
    return strokes.reshape(len(strokes), _ZONES, -1).swapaxes(0, 1)


def _slid(ring: Array, patch: Array) -> Array:
    """(zone, place): the product with the patch centred on each place."""
    products = (_zoned(ring) @ _zoned(patch).swapaxes(1, 2)).reshape(_ZONES, -1)
    return np.asarray(products.take(_AROUND * len(patch) + _OFFSETS + _REACH, 1).sum(2))
