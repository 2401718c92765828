"""Roll and pitch from points on the horizon, with their uncertainty.

The horizon's rays r satisfy down . r = sin(dip). `down` is written (a, 1, b), normalised, in
camera axes, which makes the fit linear in a and b.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens import Lens
from helmsight.core.arrays import Array

# Standard deviations of what the fit cannot see: (focal length, k1, optical centre), the last as
# a share of the width.
_CALIBRATED_LENS_SD = (0.003, 0.003, 0.0005)
_ASSUMED_LENS_SD = (0.01, 0.02, 0.001)

# Neighbouring points share their errors (a swell, a haze bank), so they count as this many.
_INDEPENDENT_POINTS = 5

# With no bound from the operator, a shore is taken to lie as low as one 50 m from a camera 2 m up.
_UNBOUNDED_SHORE_RAD = math.atan(2 / 50)

_GUESSED_HFOV_DEG = 70.0  # Roll does not depend on it; only the size of its uncertainty does.


@dataclass(frozen=True)
class SolvedAttitude:
    roll_rad: float
    pitch_rad: float
    roll_sd_rad: float
    pitch_sd_rad: float
    bend_rad: float
    """How far the line's middle lies from the chord between its ends, after undistortion."""
    scatter_rad: float


class AttitudeSolver:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._body_from_camera = camera.mount.body_from_camera()
        self.lens = lru_cache(4)(self._lens)

    def _lens(self, size: tuple[int, int], pixel_aspect: float) -> Lens:
        known = self._camera.lens(size, pixel_aspect)
        return known or Lens.straight(size, _GUESSED_HFOV_DEG, pixel_aspect)

    def solve(
        self, lens: Lens, pixels: Array, weights: Array, floor_px: float, *, shore: bool
    ) -> SolvedAttitude | None:
        """`floor_px` is the least error that a point has, however well the points agree."""
        rays = lens.rays(pixels)
        usable = (weights > 0.01) & np.isfinite(rays[:, 0])
        if np.count_nonzero(usable) < 5:
            return None
        rays, weights = rays[usable], weights[usable]
        weights = weights / weights.sum()
        design = rays[:, ::2]
        weighted = design.T * weights
        (p, q), (_, r) = (weighted @ design).tolist()
        if p * r - q * q < 1e-9:
            return None
        inverse = np.array([[r, -q], [-q, p]]) / (p * r - q * q)
        solver = inverse @ weighted
        slopes = solver @ -rays[:, 1]
        lowered = math.sin(self._camera.dip_rad()) * math.hypot(1, *slopes) - rays[:, 1]
        slopes = solver @ lowered
        residual = lowered - design @ slopes

        # Position along the line: mean 0, deviation 1.
        bearing = np.arctan2(rays[:, 0], rays[:, 2])
        bearing -= bearing @ weights
        spread = math.sqrt(bearing**2 @ weights)
        arch = (bearing / spread) ** 2 - 1
        arching = (residual * arch) @ weights / max(arch**2 @ weights, 1e-6)
        scatter = math.sqrt((residual - arching * arch) ** 2 @ weights)
        # On evenly spread points `arch` runs from -1 in the middle to 2 at the ends.
        bend = 3 * abs(arching)

        noise = (residual**2 @ weights + (floor_px / lens.focal[0]) ** 2) / _INDEPENDENT_POINTS
        errors = solver @ self._unseen_errors(lens, rays, slopes, bearing, bend, shore=shore)
        angles, jacobian = self._angles(slopes)
        variance = ((jacobian @ (noise * inverse + errors @ errors.T)) * jacobian).sum(1)
        roll_sd, pitch_sd = np.sqrt(
            variance + math.radians(self._camera.mount.sd_deg) ** 2
        ).tolist()
        return SolvedAttitude(*angles, roll_sd, pitch_sd, bend, scatter)

    def _unseen_errors(
        self, lens: Lens, rays: Array, slopes: Array, bearing: Array, bend: float, *, shore: bool
    ) -> Array:
        """How far one deviation of each hidden cause would move each point, (points, causes)."""
        focal_sd, k1_sd, centre_sd = _CALIBRATED_LENS_SD if lens.origin else _ASSUMED_LENS_SD
        forward = rays[:, 2]
        errors = np.zeros((len(rays), 6))
        # Magnifying the picture moves a point of the line across it by b times z.
        errors[:, 0] = focal_sd * slopes[1] * forward
        errors[:, 1] = k1_sd * slopes[1] * (1 - forward**2) / np.maximum(forward, 0.5)
        errors[:, 2] = centre_sd * lens.size[0] / lens.focal[0] * forward
        errors[:, 3] = 0.5 * bend
        if shore:
            # Any part of a shore may lie anywhere between the horizon and the bound.
            bound = self._camera.shore_depression_rad() or _UNBOUNDED_SHORE_RAD
            errors[:, 4] = bound / 2
            errors[:, 5] = bound / 4 * np.sign(bearing)
        return errors

    def _angles(self, slopes: Array) -> tuple[tuple[float, float], Array]:
        """Roll and pitch, and their derivatives by the slopes."""
        x, y, z = (self._body_from_camera @ (slopes[0], 1, slopes[1])).tolist()
        side = max(math.hypot(y, z), 1e-9)
        whole = x * x + side * side
        by_down = np.array(
            [
                [0, z / side**2, -y / side**2],
                [-side / whole, x * y / side / whole, x * z / side / whole],
            ]
        )
        return (math.atan2(y, z), math.atan2(-x, side)), by_down @ self._body_from_camera[:, ::2]
