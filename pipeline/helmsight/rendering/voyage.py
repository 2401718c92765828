"""A camera on a rolling vessel, with its true attitude known."""

import math

import cv2
import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.calibration.mount import Mount, rotation
from helmsight.core.arrays import Image
from helmsight.rendering import optics
from helmsight.rendering.panorama import panorama, place

HFOV_DEG = 65.0

_GRID_PX = 8  # Directions change smoothly, so they are computed this far apart and interpolated.


class Voyage:
    def __init__(
        self, size: tuple[int, int], lens: Lens | None = None, mount: Mount | None = None
    ) -> None:
        """`size` is (width, height). The lens is straight, of `HFOV_DEG`, unless given."""
        self.size = size
        lens = lens.resized(size) if lens else Lens.straight(size, HFOV_DEG)
        self._mount = mount or Mount()
        # One cell of margin, because resizing does not extrapolate.
        x, y = np.meshgrid(
            *((np.arange(-1, n // _GRID_PX + 2) + 0.5) * _GRID_PX - 0.5 for n in size)
        )
        rays = np.nan_to_num(lens.rays(np.column_stack([x.ravel(), y.ravel()])))
        self._rays = (rays @ self._mount.body_from_camera().T).reshape(*x.shape, 3)

    def attitude_deg(self, time_s: float) -> tuple[float, float]:
        """Roll and pitch."""
        roll = 9 * math.sin(time_s * 1.4) + 2 * math.sin(time_s * 3.1 + 1)
        return roll, 3.5 * math.sin(time_s * 1.9 + 2) + math.sin(time_s * 0.7)

    def picture(self, time_s: float) -> Image:
        image = self.view(*self.attitude_deg(time_s), heading_deg=5 * math.sin(time_s * 0.4))
        return optics.add_noise(image, np.random.default_rng(round(time_s * 1000)), 2)

    def view(self, roll_deg: float, pitch_deg: float, heading_deg: float = 0) -> Image:
        """At heading 0 the camera has the ship to its left and the coast to its right."""
        turn = np.radians([heading_deg - self._mount.facing_deg, pitch_deg, roll_deg])
        north, east, down = np.moveaxis(self._rays @ rotation(*turn).T, 2, 0)
        where = place(np.degrees(np.arctan2(east, north)), -np.degrees(np.arcsin(down.clip(-1, 1))))
        inside = np.s_[_GRID_PX : _GRID_PX + self.size[1], _GRID_PX : _GRID_PX + self.size[0]]
        x, y = (
            cv2.resize(a.astype(np.float32), None, fx=_GRID_PX, fy=_GRID_PX)[inside] for a in where
        )
        return cv2.remap(panorama(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
