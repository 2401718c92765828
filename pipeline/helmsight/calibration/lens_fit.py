"""A lens from sightings of a flat target, if they are enough to fix it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.calibration.targets import Sighting
from helmsight.core.arrays import Array
from helmsight.core.errors import InputError

_LEAST_VIEWS, _MOST_VIEWS = 8, 40
_SAME_VIEW = 0.02  # Of the picture's width.
_LEAST_TILT_DEG = 20
_MOST_ERROR = 0.0008  # Of the width: 1.5 px at 1080p.
_STRAY_VIEW = 3.0  # Times the typical view's error.
_MOST_FOCAL_SD = 0.005
_PARTS = [
    f"{row} {column}".strip()
    for row in ("top", "", "bottom")
    for column in ("left", "middle", "middle", "right")
]


@dataclass(frozen=True)
class LensFit:
    lens: Lens
    error_px: float
    views: int


def fit_lens(sightings: Sequence[Sighting], size: tuple[int, int], *, fisheye: bool) -> LensFit:
    views = _distinct(sightings, size)
    _check_coverage(views, size)
    lens, errors, tilts_deg, focal_sd = _solve(views, size, fisheye=fisheye)
    steady = errors < max(_STRAY_VIEW * float(np.median(errors)), 0.3)
    if not steady.all():
        views = [view for view, keep in zip(views, steady, strict=True) if keep]
        _check_coverage(views, size)
        lens, errors, tilts_deg, focal_sd = _solve(views, size, fisheye=fisheye)
    error_px = float(np.sqrt(np.square(errors).mean()))
    corners = np.array([(0.03, 0.03), (0.97, 0.03), (0.03, 0.97), (0.97, 0.97)]) * size
    pinhole = not fisheye
    if error_px > _MOST_ERROR * size[0] or (pinhole and np.isnan(lens.rays(corners)).any()):
        raise InputError(
            f"The lens model does not fit the whole picture (error {error_px:.2f} px). Keep the "
            f"target flat and sharp, and take it into the corners{', or give --fisheye' * pinhole}."
        )
    if np.sort(tilts_deg)[-3] < _LEAST_TILT_DEG or focal_sd > _MOST_FOCAL_SD:
        raise InputError(
            "The views do not fix the focal length. "
            "Add some with the target near the camera, and tilted by 30 degrees or more."
        )
    return LensFit(lens, error_px, len(views))


def _distinct(sightings: Sequence[Sighting], size: tuple[int, int]) -> list[Sighting]:
    """The views that differ most from each other, since a video repeats each many times."""
    if not sightings:
        return []
    corners = [np.stack([s.pixels.min(0), s.pixels.mean(0), s.pixels.max(0)]) for s in sightings]
    places = np.reshape(corners, (-1, 6)) / size[0]
    chosen: list[int] = []
    apart = np.full(len(places), np.inf)
    while len(chosen) < _MOST_VIEWS and apart.max() > _SAME_VIEW:
        chosen.append(int(apart.argmax()))
        apart = np.minimum(apart, np.abs(places - places[chosen[-1]]).max(1))
    return [sightings[index] for index in sorted(chosen)]


def _check_coverage(views: Sequence[Sighting], size: tuple[int, int]) -> None:
    if len(views) < _LEAST_VIEWS:
        raise InputError(
            f"The target was found in {len(views)} different views, and {_LEAST_VIEWS} are needed. "
            "Show all of it, sharp, in many places and at many tilts."
        )
    x, y = np.vstack([view.pixels for view in views]).T
    counts = np.histogram2d(y, x, (3, 4), ((0, size[1]), (0, size[0])))[0].ravel()
    if bare := dict.fromkeys(part for part, n in zip(_PARTS, counts, strict=True) if n < 4):
        raise InputError(
            f"The target does not cover the picture: it never reaches the {', '.join(bare)}. "
            "Add views with it there."
        )


def _solve(
    views: Sequence[Sighting], size: tuple[int, int], *, fisheye: bool
) -> tuple[Lens, Array, Array, float]:
    """The lens, each view's error and tilt, and the focal length's relative deviation."""
    boards = [view.on_board[None].astype(float if fisheye else np.float32) for view in views]
    pixels = [view.pixels[None].astype(float if fisheye else np.float32) for view in views]
    guess, focal_sd = Lens.straight(size, 100).matrix(), 0.0
    try:
        if fisheye:
            flags = (
                cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW | cv2.CALIB_USE_INTRINSIC_GUESS
            )
            _, matrix, distortion, turns, shifts = cv2.fisheye.calibrate(
                boards, pixels, size, guess, np.zeros(4), flags=flags
            )
        else:
            _, matrix, distortion, turns, shifts, sds, *_ = cv2.calibrateCameraExtended(
                boards, pixels, size, guess, np.zeros(5)
            )
            focal_sd = float(sds.ravel()[0] / matrix[0, 0])
    except cv2.error as error:
        raise InputError("The views fit no lens. Add sharper and more varied ones.") from error
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    errors = [
        np.sqrt(
            2 * np.square(project(b, turn, shift, matrix, distortion)[0].ravel() - p.ravel()).mean()
        )
        for b, p, turn, shift in zip(boards, pixels, turns, shifts, strict=True)
    ]
    tilts_deg = np.degrees(np.arccos([min(abs(cv2.Rodrigues(turn)[0][2, 2]), 1) for turn in turns]))
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    lens = Lens(size, (fx, fy), (cx, cy), tuple(distortion.ravel().tolist()), fisheye)
    return lens, np.array(errors), tilts_deg, focal_sd
