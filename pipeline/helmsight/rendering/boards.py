"""Photos of a calibration board through a known lens."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.core.arrays import Array

EVERYWHERE = [(x, y) for x in (0.22, 0.4, 0.6, 0.78) for y in (0.24, 0.5, 0.76)]
_DISTANCE = 1920  # In the board's pixels, through a lens whose focal length is the picture's width.


def board_photos(
    lens: Lens,
    board: Array,
    aims: Sequence[tuple[float, float]] = EVERYWHERE,
    tilt_rad: float = 0.5,
) -> Iterator[Array]:
    """Grey. The board is held square to the camera at each aim, and then tilted."""
    rng, sheet = np.random.default_rng(0), np.pad(board, 70, constant_values=255)
    blurred, distance = (
        cv2.GaussianBlur(sheet, (0, 0), 1.5),
        _DISTANCE * lens.focal[0] / lens.size[0],
    )
    rays = lens.rays(np.indices(lens.size[::-1])[::-1].reshape(2, -1).T.astype(float))
    for aim in aims:
        centre = lens.rays(np.multiply([aim], lens.size))[0]
        axis = rng.uniform(0, 2 * np.pi)
        turn = tilt_rad * np.array([np.cos(axis), np.sin(axis), 0.2])
        facing = cv2.Rodrigues(np.cross((0, 0, 1), centre) * (tilt_rad > 0))[0]
        plane = (facing @ cv2.Rodrigues(turn)[0])[:, :2]
        seen = rays @ np.linalg.inv(np.column_stack([plane, centre * distance])).T
        places = (seen[:, :2] / seen[:, 2:] + np.divide(sheet.shape[::-1], 2)).astype(np.float32)
        yield cv2.remap(blurred, places.reshape(*lens.size[::-1], 2), None, 1, borderValue=[130])
