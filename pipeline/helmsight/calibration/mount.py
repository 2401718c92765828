"""How a camera sits on the vessel. Body axes: x forward, y starboard, z down."""

import math
from dataclasses import dataclass

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.errors import ConfigError

BODY_FROM_LEVEL_CAMERA = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])

_RANGES = {
    "facing_deg": (-360, 360),
    "pitch_deg": (-80, 80),
    "roll_deg": (-45, 45),
    "sd_deg": (0, 90),
}


@dataclass(frozen=True, kw_only=True)
class Mount:
    facing_deg: float = 0
    """Clockwise from the bow: 90 looks to starboard."""
    pitch_deg: float = 0
    """Positive looks up."""
    roll_deg: float = 0
    """Positive lowers the camera's right side. The nets need the sky roughly at the top."""
    sd_deg: float = 0.1
    """How well those angles are known."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if not low <= (angle := getattr(self, name)) <= high:
                raise ConfigError(f"The mount's {name} is {angle:g}. Give {low} to {high}.")

    def body_from_camera(self) -> Array:
        angles = map(math.radians, (self.facing_deg, self.pitch_deg, self.roll_deg))
        return np.asarray(rotation(*angles) @ BODY_FROM_LEVEL_CAMERA)


def rotation(yaw_rad: float, pitch_rad: float, roll_rad: float) -> Array:
    """ZYX Euler angles as the matrix from the turned axes to the fixed ones."""
    (cy, sy), (cp, sp), (cr, sr) = (
        (math.cos(a), math.sin(a)) for a in (yaw_rad, pitch_rad, roll_rad)
    )
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return np.asarray(yaw @ pitch @ roll)
