"""The printable ChArUco target, and finding it or a checkerboard in a picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image

SQUARES = (11, 8)
SQUARE_MM = 23
_LEAST_CORNERS = 14
_SEARCH_PX = 1600


@cache
def _board() -> cv2.aruco.CharucoBoard:
    return cv2.aruco.CharucoBoard(SQUARES, 1, 0.72, cv2.aruco.getPredefinedDictionary(0))  # 4x4


def target_picture(square_px: int) -> Array:
    """Grey, with no margin."""
    return _board().generateImage((SQUARES[0] * square_px, SQUARES[1] * square_px))


@dataclass(frozen=True)
class Sighting:
    on_board: Array
    """float32 (corners, 3), in squares."""
    pixels: Array
    """float32 (corners, 2)."""


def find_target(image: Image, checkerboard: tuple[int, int] | None) -> Sighting | None:
    """A checkerboard of this many inner corners; else the ChArUco target or any checkerboard."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    zoom = min(_SEARCH_PX / max(grey.shape), 1)
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    found = (None if checkerboard else _charuco(small)) or _checkerboard(small, checkerboard)
    if found is None or len(found.pixels) < _LEAST_CORNERS:
        return None
    pixels = ((found.pixels + 0.5) / zoom - 0.5).astype(np.float32)
    apart = np.linalg.norm(pixels - pixels[:, None], axis=2)
    # The window must stay inside the white around a ChArUco corner.
    reach = int(np.clip(0.13 * np.median(np.sort(apart)[:, 1]), 2, 12))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    return Sighting(found.on_board, cv2.cornerSubPix(grey, pixels, (reach, reach), (-1, -1), stop))


def _charuco(grey: Array) -> Sighting | None:
    corners, numbers, _, _ = cv2.aruco.CharucoDetector(_board()).detectBoard(grey)
    if numbers is None or len(numbers) < _LEAST_CORNERS:
        return None
    on_board = np.array(_board().getChessboardCorners(), np.float32).reshape(-1, 3)
    on_board = on_board[numbers.ravel().astype(int)]
    flat = min(len(set(on_board[:, axis])) for axis in (0, 1)) < 3
    return None if flat else Sighting(on_board, corners.reshape(-1, 2))


def _checkerboard(grey: Array, size: tuple[int, int] | None) -> Sighting | None:
    flags = 0 if size else cv2.CALIB_CB_LARGER
    found, corners, meta = cv2.findChessboardCornersSBWithMeta(grey, size or (4, 4), flags)
    if not found:
        return None
    rows, columns = np.indices(meta.shape).reshape(2, -1)
    on_board = np.column_stack([columns, rows, 0 * rows]).astype(np.float32)
    return Sighting(on_board, corners.reshape(-1, 2))
