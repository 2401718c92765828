"""Which dial is which, once the camera or a dial has moved.

Identical dials can be told apart only by what is around them. So each way of pairing a dial seen
before with one seen now is tried on the whole picture, and stands until another explains it clearly
better.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.frames import shrunk
from helmsight.core.results import Box
from helmsight.perception.gauge.finder import overlap
from helmsight.perception.panel.matching import (
    corners,
    detail,
    likeness,
    match,
    moved_box,
    rescaled,
    then,
)

STAY = np.eye(2, 3)
SAME_PLACE = 0.4
"""The overlap of two boxes of one dial."""

_SIDE_PX = 400
_POINTS = 250
_CHANGED_LEVEL, _CHANGED_SHARE = 50, 0.003
_MOST_PAIRINGS = 6
_TURNS_DEG = ((0,), (-12, 12), (-24, 24))  # Tried in turn, until one explains most.
_LEAST_EXPLAINED = 12  # Points.
# A motion beats another if it alone explains this many points, which is more than a needle has,
# and this many times as many as the other alone does.
_CLEAR_LEAD, _CLEAR_RATIO = 9, 3
_SOME_BACKGROUND, _LEAST_BACKGROUND = 15, 0.25


@dataclass(frozen=True, eq=False)
class View:
    """A frame in small, and the boxes of its dials at full size."""

    picture: Array
    zoom: float
    boxes: Sequence[Box] = ()

    @classmethod
    def of(cls, image: Image) -> "View":
        zoom = min(_SIDE_PX / max(image.shape), 1)
        return cls(detail(shrunk(image, zoom)), zoom)

    def _parts(self) -> Iterator[tuple[slice, slice]]:
        for box in self.boxes:
            left, top, right, bottom = np.multiply(box, self.zoom).clip(0).astype(int)
            yield slice(top, bottom + 1), slice(left, right + 1)

    @cached_property
    def background(self) -> Array:
        outside = np.ones(self.picture.shape, bool)
        for part in self._parts():
            outside[part] = False
        return outside

    @cached_property
    def points(self) -> Array:
        return corners(self.picture, _POINTS)

    def still_shows(self, later: "View") -> bool:
        """Whether nothing but needles has moved."""
        changed = cv2.absdiff(self.picture, later.picture) > _CHANGED_LEVEL
        return (changed & self.background).mean() < _CHANGED_SHARE and all(
            changed[part].mean() < 0.1 or likeness(self.picture[part], later.picture[part]) > 0.6
            for part in self._parts()
            if changed[part].size
        )


def camera_motions(before: View, now: View) -> list[Array]:
    """Every 2x3 motion that may have taken one frame to the other; none if they are unrelated."""
    if before is now or before.still_shows(now):
        return [STAY]
    tried: list[tuple[Array, Array]] = []
    for turns in _TURNS_DEG:
        tried += [_tried(before, now, guess) for guess in _guesses(before, now, turns)]
        if any(2 * explained.sum() > len(explained) for _, explained in tried):
            break
    standing = [
        (motion, explained)
        for motion, explained in tried
        if explained.sum() >= _LEAST_EXPLAINED
        and not any(_beats(other, explained) for _, other in tried)
    ]
    if any(_fits_background(before, now, *pair) for pair in standing):
        return [rescaled(motion, 1 / now.zoom) for motion, _ in standing]
    in_place = [any(overlap(a, b) > SAME_PLACE for b in now.boxes) for a in before.boxes]
    # The light may have changed beyond matching, or hide everything.
    return (
        [STAY]
        if not now.boxes or not before.boxes or (all(in_place) and len(in_place) == len(now.boxes))
        else []
    )


def dial_motions(before: View, now: View, motions: Sequence[Array], box: Box) -> list[Array]:
    """Where each motion of the camera puts a dial, or where it has moved to by itself."""
    found: list[Array] = []
    for motion in motions:
        place = moved_box(box, motion)
        if not any(overlap(place, other) > SAME_PLACE for other in now.boxes):
            known = [moved_box(old, motion) for old in before.boxes]
            back = cv2.invertAffineTransform(motion)
            frame = (0, 0, *np.divide(before.picture.shape[::-1], before.zoom))
            new = [
                other
                for other in now.boxes
                if _alike(place, other)
                and all(overlap(other, old) < SAME_PLACE for old in known)
                and _inside(moved_box(other, back), frame)
            ]
            gone = [k for k in known if all(overlap(k, other) < SAME_PLACE for other in now.boxes)]
            if len(new) == 1 and sum(_alike(place, old) for old in gone) <= 1:
                motion = then(motion, _onto(place, new[0], 0))
        place = moved_box(box, motion)
        if all(overlap(place, moved_box(box, other)) < SAME_PLACE for other in found):
            found.append(motion)
    return found


def _alike(one: Box, other: Box) -> bool:
    ratios = np.subtract(one[2:], one[:2]) / np.subtract(other[2:], other[:2])
    return bool(np.abs(np.log(ratios)).max() < 0.4)


def _inside(box: Box, frame: Sequence[float]) -> bool:
    return (
        frame[0] < (box[0] + box[2]) / 2 < frame[2] and frame[1] < (box[1] + box[3]) / 2 < frame[3]
    )


def _onto(old: Box, new: Box, turn_deg: float) -> Array:
    start, end = (np.add(box[:2], box[2:]) / 2 for box in (old, new))
    motion = cv2.getRotationMatrix2D(start.tolist(), turn_deg, 1)
    motion[:, 2] += end - start
    return motion


def _guesses(before: View, now: View, turns_deg: Sequence[float]) -> list[Array]:
    """No motion at all, and the pairings of dials that put the most others on dials too."""
    pairs = [(old, new) for old in before.boxes for new in now.boxes if _alike(old, new)]
    centres = np.array([np.add(box[:2], box[2:]) / 2 for pair in pairs for box in pair])
    shifts = (centres[1::2] - centres[::2]).reshape(-1, 2)
    reach = np.array([0.3 * (old[2] - old[0]) for old, _ in pairs])
    same = np.linalg.norm(shifts - shifts[:, None], axis=2) < reach
    chosen: list[int] = []
    for index in np.argsort(-same.sum(1), kind="stable"):
        if len(chosen) < _MOST_PAIRINGS and not same[index, chosen].any():
            chosen.append(index)
    guesses = [_onto(*pairs[index], turn) for index in chosen for turn in turns_deg]
    return [STAY] * (0 in turns_deg) + [rescaled(guess, now.zoom) for guess in guesses]


def _tried(before: View, now: View, motion: Array) -> tuple[Array, Array]:
    """The motion refined, and which of the points seen now it explains."""
    for _ in range(2):
        warped = cv2.warpAffine(before.picture, motion, now.picture.shape[::-1], borderValue=[128])
        back, explained = match(now.picture, now.points, warped)
        if back is None:
            break
        motion = then(motion, cv2.invertAffineTransform(back))
    return motion, explained


def _beats(one: Array, other: Array) -> bool:
    return bool((one & ~other).sum() >= max(_CLEAR_LEAD, _CLEAR_RATIO * (other & ~one).sum()))


def _fits_background(before: View, now: View, motion: Array, explained: Array) -> bool:
    """False when only a dial matches, and so may be its twin in another place."""
    columns, rows = now.points.astype(int).T
    earlier = cv2.transform(now.points[None], cv2.invertAffineTransform(motion))[0]
    shared = ((earlier >= 0) & (earlier < before.picture.shape[::-1])).all(1)
    background = explained[now.background[rows, columns] & shared]
    return bool(len(background) < _SOME_BACKGROUND or background.mean() > _LEAST_BACKGROUND)
