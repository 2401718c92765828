"""From pixels to directions. Camera axes: x right, y down, z forward."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.errors import CalibrationError
from helmsight.core.frames import zoom_between

_ITERATIONS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.01)
_ODD_IN_X = (3, 8, 9, 13)  # OpenCV's p2, s1, s2 and tau y: a mirror changes their signs.


@dataclass(frozen=True)
class Lens:
    """Intrinsics in pixel-centre coordinates of an image of `size` (width, height)."""

    size: tuple[int, int]
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()
    """OpenCV's order: k1, k2, p1, p2, k3 and on, or k1 to k4 for a fisheye."""
    fisheye: bool = False
    origin: str | None = None
    """The calibration file; None for a lens that is only assumed to be straight."""

    @classmethod
    def straight(cls, size: tuple[int, int], hfov_deg: float, pixel_aspect: float = 1.0) -> "Lens":
        focal = size[0] / 2 / math.tan(math.radians(hfov_deg) / 2)
        return cls(size, (focal, focal * pixel_aspect), ((size[0] - 1) / 2, (size[1] - 1) / 2))

    def resized(self, size: tuple[int, int]) -> "Lens":
        if size == self.size:
            return self
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        if zoom_between(self.size, size) is None:
            raise CalibrationError(
                f"The picture is {size[0]}x{size[1]}, but {self.origin} was calibrated at "
                f"{self.size[0]}x{self.size[1]}, another aspect ratio. "
                "Change the capture size or recalibrate."
            )
        focal = (self.focal[0] * across, self.focal[1] * down)
        centre = ((self.centre[0] + 0.5) * across - 0.5, (self.centre[1] + 0.5) * down - 0.5)
        return replace(self, size=size, focal=focal, centre=centre)

    def mirrored(self) -> "Lens":
        """For the same pictures, with left and right swapped."""
        odd = () if self.fisheye else _ODD_IN_X
        distortion = tuple(-x if n in odd else x for n, x in enumerate(self.distortion))
        centre = self.size[0] - 1 - self.centre[0], self.centre[1]
        return replace(self, centre=centre, distortion=distortion)

    def matrix(self) -> Array:
        (fx, fy), (cx, cy) = self.focal, self.centre
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)

    def rays(self, pixels: Array) -> Array:
        """Unit vectors (count, 3) for pixels (count, 2); NaN where the model has no inverse."""
        rays = np.ones((len(pixels), 3))
        rays[:, :2] = (pixels - self.centre) / self.focal
        if self.fisheye:
            return self._fisheye_rays(rays[:, :2])
        if any(self.distortion):
            matrix, distortion, zero = self.matrix(), np.array(self.distortion), np.zeros(3)
            points = pixels.astype(float).reshape(-1, 1, 2)
            straight = cv2.undistortPoints(points, matrix, distortion, criteria=_ITERATIONS)
            rays[:, :2] = straight.reshape(-1, 2)
            back = cv2.projectPoints(rays, zero, zero, matrix, distortion)[0].reshape(-1, 2)
            rays[np.abs(back - pixels).max(1) > 0.5] = np.nan
        return np.asarray(rays / np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None])

    def _fisheye_rays(self, plane: Array) -> Array:
        """Invert the equidistant model by table, which also holds past 90 degrees off axis."""
        angles = np.linspace(0, 2.1, 400)
        radii = angles * np.polyval([*self.distortion[::-1], 1], angles**2)
        rising = np.append(True, np.logical_and.accumulate(np.diff(radii) > 0))
        radius = np.maximum(np.hypot(*plane.T), 1e-12)
        angle = np.interp(radius, radii[rising], angles[rising], right=np.nan)
        return np.column_stack([plane * (np.sin(angle) / radius)[:, None], np.cos(angle)])
