"""How the camera, or one instrument by itself, may have moved between two frames.

Identical instruments can be told apart only by what is around them. So each way of pairing one seen
before with one seen now is tried on the whole picture, and stands until another explains it clearly
better.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box
from helmsight.perception.panel.boxes import SAME_PLACE, centre, moved_box, overlap
from helmsight.perception.panel.matching import match, rescaled, then
from helmsight.perception.panel.view import PanelView

STAY = np.eye(2, 3)

_MOST_PAIRINGS = 6
_TURNS_DEG = ((0,), (-12, 12), (-24, 24))  # Tried in turn, until one explains most.
_LEAST_EXPLAINED = 12  # Points.
# A motion beats another if it alone explains this many points, which is more than a needle has,
# and this many times as many as the other alone does.
_CLEAR_LEAD, _CLEAR_RATIO = 9, 3
_SHORT_LABEL = 3  # Points. Too few to decide on, and too many to pass over.
_SOME_BACKGROUND, _LEAST_BACKGROUND = 15, 0.25

# For pairing keypoints. Each has several partners, so that a twin's pairing is tried too.
_PARTNERS, _ALIKE_BITS = 3, 56
_LEAST_AGREEING, _AGREEING_PX, _DRAWS = 6, 2.5, 500
_OTHER_MOTION_PX = 10
_MOST_WARP = 0.6  # Of a motion's matrix from the identity: a turn of about 35 degrees.


def camera_motions(before: PanelView, now: PanelView) -> list[Array]:
    """Every 2x3 motion that may have taken one frame to the other; none if they are unrelated."""
    if before is now or before.still_shows(now):
        return [STAY]
    guesses = _keypoint_guesses(before, now) if before.regions else []
    tried = [_tried(before, now, guess) for guess in guesses]
    for turns in _TURNS_DEG:
        tried += [_tried(before, now, guess) for guess in _guesses(before, now, turns)]
        if any(2 * explained.sum() > len(explained) for _, explained in tried):
            break
    if before.regions:
        vouched = _with_landmarks(tried)
    else:
        tried = [x for x in tried if not _is_belied(x[1], tried, now.is_landmark)]
        vouched = [_is_vouched(explained, tried, now.is_landmark) for _, explained in tried]
    standing = [
        (motion, explained)
        for (motion, explained), has_landmarks in zip(tried, vouched, strict=True)
        if explained.sum() >= _LEAST_EXPLAINED
        and (has_landmarks or not any(_beats(other, explained) for _, other in tried))
    ]
    if any(_fits_background(before, now, *pair) for pair in standing):
        return [rescaled(motion, 1 / now.zoom) for motion, _ in standing]
    return []


def may_have_stayed(before: PanelView, now: PanelView, *, is_fixed: bool) -> bool:
    """For frames that do not match: the light may have changed too much, or hide everything.

    Surroundings may change too, as the sea does. Those that are known to be fixed may only vanish.
    """
    if not now.boxes or not before.boxes:
        return True
    if is_fixed and min(before.is_landmark.sum(), now.is_landmark.sum()) >= _SOME_BACKGROUND:
        return False
    return len(before.boxes) == len(now.boxes) and all(_is_on(x, now.boxes) for x in before.boxes)


def own_motion(before: PanelView, now: PanelView, camera: Array, box: Box) -> Array | None:
    """If the instrument in `box` has gone, and one like it has come elsewhere: its whole motion."""
    place = moved_box(box, camera)
    if _is_on(place, now.boxes) or not _is_on(box, before.boxes):
        return None
    known = [moved_box(old, camera) for old in before.boxes]
    back = cv2.invertAffineTransform(camera)
    frame = (0, 0, *np.divide(before.picture.shape[::-1], before.zoom))
    new = [
        other
        for other in now.boxes
        if _alike(place, other)
        and not _is_on(other, known)
        and _inside(moved_box(other, back), frame)
    ]
    gone = [old for old in known if _alike(place, old) and not _is_on(old, now.boxes)]
    return then(camera, _onto(place, new[0], 0)) if len(new) == 1 and len(gone) <= 1 else None


def distinct(motions: Sequence[Array], box: Box) -> list[Array]:
    """One motion for each place to which they take the box."""
    kept: list[Array] = []
    for motion in motions:
        if not _is_on(moved_box(box, motion), [moved_box(box, other) for other in kept]):
            kept.append(motion)
    return kept


def _is_on(box: Box, others: Sequence[Box]) -> bool:
    return any(overlap(box, other) > SAME_PLACE for other in others)


def _alike(one: Box, other: Box) -> bool:
    ratios = np.subtract(one[2:], one[:2]) / np.subtract(other[2:], other[:2])
    return bool(np.abs(np.log(ratios)).max() < 0.4)


def _inside(box: Box, frame: Sequence[float]) -> bool:
    x, y = centre(box)
    return frame[0] < x < frame[2] and frame[1] < y < frame[3]


def _onto(old: Box, new: Box, turn_deg: float) -> Array:
    start, end = np.array([centre(old), centre(new)])
    motion = cv2.getRotationMatrix2D(start.tolist(), turn_deg, 1)
    motion[:, 2] += end - start
    return motion


def _guesses(before: PanelView, now: PanelView, turns_deg: Sequence[float]) -> list[Array]:
    """No motion at all, and the pairings of found boxes that pair the most others too."""
    pairs = [(old, new) for old in before.boxes for new in now.boxes if _alike(old, new)]
    centres = np.array([centre(box) for pair in pairs for box in pair])
    shifts = (centres[1::2] - centres[::2]).reshape(-1, 2)
    reach = np.array([0.3 * (old[2] - old[0]) for old, _ in pairs])
    same = np.linalg.norm(shifts - shifts[:, None], axis=2) < reach
    chosen: list[int] = []
    for index in np.argsort(-same.sum(1), kind="stable"):
        if len(chosen) < _MOST_PAIRINGS and not same[index, chosen].any():
            chosen.append(index)
    guesses = [_onto(*pairs[index], turn) for index in chosen for turn in turns_deg]
    still = [STAY] if 0 in turns_deg else []
    return still + [rescaled(guess, now.zoom) for guess in guesses]


def _keypoint_guesses(before: PanelView, now: PanelView) -> list[Array]:
    """For instruments that no finder sees: the motions on which look-alike keypoints agree."""
    (old, old_codes), (new, new_codes) = before.keypoints, now.keypoints
    if not len(old) or not len(new):
        return []
    partners = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(old_codes, new_codes, _PARTNERS)
    pairs = np.array(
        [(x.queryIdx, x.trainIdx) for some in partners for x in some if x.distance < _ALIKE_BITS]
    )
    guesses = []
    for _ in range(_MOST_PAIRINGS):
        if len(pairs) < _LEAST_AGREEING:
            break
        motion, agreeing = cv2.estimateAffinePartial2D(
            old[pairs[:, 0]], new[pairs[:, 1]], None, cv2.RANSAC, _AGREEING_PX, _DRAWS
        )
        if motion is None or agreeing.sum() < _LEAST_AGREEING:
            break
        if np.abs(motion[:, :2] - np.eye(2)).max() < _MOST_WARP:
            guesses.append(motion)
        pairs = pairs[agreeing.ravel() == 0]
    return guesses


def _tried(before: PanelView, now: PanelView, motion: Array) -> tuple[Array, Array]:
    """The motion refined, and which of the points seen now it explains."""
    for _ in range(2):
        warped = cv2.warpAffine(before.picture, motion, now.picture.shape[::-1], borderValue=[128])
        back, explained = match(now.picture, now.points, warped)
        if back is None:
            break
        motion = then(motion, cv2.invertAffineTransform(back))
    return motion, explained


def _beats(one: Array, other: Array, lead: int = _CLEAR_LEAD) -> bool:
    return bool((one & ~other).sum() >= max(lead, _CLEAR_RATIO * (other & ~one).sum()))


def _beats_on_landmarks(one: Array, other: Array, is_landmark: Array, lead: int) -> bool:
    """It must explain an instrument too, since text that a camera prints never moves."""
    has_instrument = (one & ~is_landmark).sum() >= _LEAST_EXPLAINED
    return bool(has_instrument and _beats(one & is_landmark, other & is_landmark, lead))


def _is_belied(explained: Array, tried: Sequence[tuple[Array, Array]], is_landmark: Array) -> bool:
    """Whether the surroundings speak for another motion, however many twins this one pairs."""
    return any(_beats_on_landmarks(x, explained, is_landmark, _CLEAR_LEAD) for _, x in tried)


def _is_vouched(explained: Array, tried: Sequence[tuple[Array, Array]], is_landmark: Array) -> bool:
    """Whether a few landmarks speak for it, against each motion that explains more."""
    better = (x for _, x in tried if _beats(x, explained))
    return all(_beats_on_landmarks(explained, x, is_landmark, _SHORT_LABEL) for x in better)


def _with_landmarks(tried: Sequence[tuple[Array, Array]]) -> list[bool]:
    """For each motion, whether it alone explains some points, and no other alone far more.

    Where no finder tells twins from the background, a wrong motion may explain the most points.
    But twins are explained by several motions, and a label by only the right one.
    """
    counts = []
    for motion, explained in tried:
        rivals = [x for other, x in tried if np.abs(other - motion).max() > _OTHER_MOTION_PX]
        counts.append(int((explained & ~np.any(rivals, 0)).sum()))
    return [count >= _CLEAR_LEAD and _CLEAR_RATIO * count > max(counts) for count in counts]


def _fits_background(before: PanelView, now: PanelView, motion: Array, explained: Array) -> bool:
    """False when only an instrument matches, and so may be its twin in another place."""
    earlier = cv2.transform(now.points[None], cv2.invertAffineTransform(motion))[0]
    shared = ((earlier >= 0) & (earlier < before.picture.shape[::-1])).all(1)
    # No finder says where a region is now, so it is where this motion would put it.
    for box in before.regions:
        first, last = np.reshape(box, (2, 2)) * before.zoom
        shared &= ((earlier < first) | (earlier > last)).any(1)
    background = explained[now.is_landmark & shared]
    return bool(len(background) < _SOME_BACKGROUND or background.mean() > _LEAST_BACKGROUND)
