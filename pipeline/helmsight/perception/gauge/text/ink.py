"""Words as blots of ink that lie in a row. MacuNet places large and crowded ones only roughly."""

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.maps import STRIDE, Heat

# In MacuNet's pixels.
_STROKE = 9
_LEAST_HEIGHT, _MOST_HEIGHT = 4.5, 48
_LEAST_INK = 14  # Grey levels.
_LETTER_GAP, _LONGEST = 0.45, 11  # Heights.
_MOST_BLOTS, _MOST_WORDS = 150, 7
_TICK_HEAT, _UNSEEN_HEAT = 0.27, 0.05
_FACE_REACH = 1.6  # Radii.


def inked_frames(maps: DialMaps, grey: Array, numerals: Array) -> Array:
    """A frame around each row of blots, the likeliest first."""
    zoom, heat = len(grey) / len(maps.crop), maps.outputs["heat"]
    upright = _upright(maps, numerals)
    turn = cv2.getRotationMatrix2D(((len(grey) - 1) / 2,) * 2, np.degrees(upright), 1)
    level = cv2.warpAffine(grey, turn, grey.shape, borderMode=cv2.BORDER_REPLICATE)
    blots = _blots(_ink(level, round(_STROKE * zoom)))
    blots = blots[(blots[:, 3] < _MOST_HEIGHT * zoom) & (blots[:, 2:].max(1) > 2 * zoom)]
    blots = blots[blots[:, 2] < _LONGEST * blots[:, 3]]
    back = cv2.invertAffineTransform(turn) / zoom

    def heat_at(centres: Array) -> Array:
        cells = (centres @ back[:, :2].T + back[:, 2]) / STRIDE
        columns, rows = cells.astype(int).clip(0, heat.shape[1] - 1).T
        return heat[:, rows, columns]

    near = heat_at(blots[:, :2] + blots[:, 2:] / 2)
    blots = blots[near[[Heat.RIDGE, Heat.MAJOR]].max(0) < _TICK_HEAT]
    boxes = _rows(blots[np.argsort(-blots[:, 3])[:_MOST_BLOTS]])
    centres, (width, height) = (
        (boxes[:, :2] + boxes[:, 2:] - 1) / 2,
        (boxes[:, 2:] - boxes[:, :2]).T,
    )
    frames = np.stack(
        [
            (centres + 0.5) @ back[:, :2].T + back[:, 2] - 0.5,
            np.outer(np.maximum(width, 0.6 * height), back[:, 0]),
            np.outer(height, back[:, 1]),
        ],
        1,
    )
    near = heat_at(centres)
    taken = np.linalg.norm(frames[:, None, 0] - numerals[:, 0], axis=2).min(1, initial=np.inf)
    likelihood = (
        np.sqrt(height) * (near[Heat.WORD] + _UNSEEN_HEAT) * (height > _LEAST_HEIGHT * zoom)
    )
    likelihood *= (taken > 0.4 * height / zoom) & (maps.face.polar(frames[:, 0])[1] < _FACE_REACH)
    order = np.argsort(-likelihood)
    return np.asarray(
        frames[order[((likelihood > 0) & (width < _LONGEST * height))[order]]][:_MOST_WORDS]
    )


def _upright(maps: DialMaps, numerals: Array) -> float:
    """The direction of the dial's lines of text: its numerals', unless they follow the scale."""
    along = numerals[:, 1] / np.hypot(*numerals[:, 1].T)[:, None]
    x, y = along.sum(0)
    if np.hypot(x, y) > 0.9 * len(along):
        return float(np.arctan2(y, x))
    middle = maps.face.pixels(
        np.full(2, maps.ends.start + maps.ends.sweep / 2 + np.pi / 2), np.arange(2)
    )
    return float(np.arctan2(*(middle[1] - middle[0])[::-1]))


def _ink(grey: Array, stroke: int) -> Array:
    """Strokes that are darker than a light face, or lighter than a dark one."""
    middle = grey[len(grey) // 4 : -len(grey) // 4 : 3, len(grey) // 4 : -len(grey) // 4 : 3]
    low, typical, high = np.percentile(middle, [4, 50, 96])
    kind = cv2.MORPH_BLACKHAT if typical - low > high - typical else cv2.MORPH_TOPHAT
    window = np.ones((stroke, stroke), np.uint8)
    depth = cv2.morphologyEx(grey, kind, window)
    return np.asarray(depth > np.maximum(cv2.dilate(depth, window) // 2, _LEAST_INK), np.uint8)


def _rows(blots: Array) -> Array:
    """Boxes (x0, y0, x1, y1) around blots (x, y, width, height) that follow each other closely."""
    starts, ends, height = blots[:, :2], blots[:, :2] + blots[:, 2:], blots[:, 3]
    across, down = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).T
    taller, shorter = np.maximum(height[:, None], height), np.minimum(height[:, None], height)
    linked = (across > -_LETTER_GAP * taller) & (down > 0.5 * shorter) & (shorter > 0.25 * taller)
    groups = np.arange(len(blots))
    while (
        groups != (merged := np.where(linked, groups, len(blots)).min(1, initial=len(blots)))
    ).any():
        groups = merged[merged]
    members = (groups == np.unique(groups)[:, None])[..., None]
    corners = np.where(members, np.hstack([starts, -ends]), np.inf).min(1, initial=np.inf)
    return np.asarray(corners * (1, 1, -1, -1))


def _blots(ink: Array) -> Array:
    """Left, top, width and height of each. Tracing them is quicker than labelling every pixel."""
    outlines, links = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cv2.boundingRect(x) for n, x in enumerate(outlines) if links[0, n, 3] < 0]
    return np.array(boxes[::-1], int).reshape(-1, 4)
