"""How a camera sits on the vessel. Body axes: x forward, y starboard, z down."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from helmsight.core.arrays import Array
from helmsight.core.errors import ConfigError
from helmsight.core.settings import Settings, Versioned, load_toml

BODY_FROM_LEVEL_CAMERA = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])


class Mount(Settings):
    facing_deg: Annotated[float, Field(ge=-360, le=360)] = 0
    """Clockwise from the bow: 90 looks to starboard."""
    pitch_deg: Annotated[float, Field(ge=-80, le=80)] = 0
    """Positive looks up."""
    roll_deg: Annotated[float, Field(ge=-45, le=45)] = 0
    """Positive lowers the camera's right side. The nets need the sky roughly at the top."""
    sd_deg: Annotated[float, Field(ge=0)] = 0.1
    """How well those angles are known."""

    def body_from_camera(self) -> Array:
        angles = map(math.radians, (self.facing_deg, self.pitch_deg, self.roll_deg))
        return np.asarray(rotation(*angles) @ BODY_FROM_LEVEL_CAMERA)


class MountFile(Mount, Versioned):
    """What `calibrate mount` writes."""


def load_mount(path: Path) -> Mount:
    file = load_toml(path, MountFile)
    if missing := sorted({"facing_deg", "pitch_deg", "roll_deg"} - file.model_fields_set):
        raise ConfigError(f"{path} is empty or cut off: it lacks {', '.join(missing)}. Add them.")
    return Mount(**file.model_dump(exclude={"format"}))


def rotation(yaw_rad: float, pitch_rad: float, roll_rad: float) -> Array:
    """ZYX Euler angles as the matrix from the turned axes to the fixed ones."""
    (cy, sy), (cp, sp), (cr, sr) = (
        (math.cos(a), math.sin(a)) for a in (yaw_rad, pitch_rad, roll_rad)
    )
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return np.asarray(yaw @ pitch @ roll)
