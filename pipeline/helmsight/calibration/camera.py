"""All that is known about a camera that watches the sea."""

import math
from dataclasses import dataclass, field

from helmsight.calibration.lens import Lens
from helmsight.calibration.mount import Mount
from helmsight.core.errors import ConfigError


@dataclass(frozen=True)
class Camera:
    calibration: Lens | None = None
    hfov_deg: float | None = None
    mount: Mount = field(default_factory=Mount)
    height_m: float | None = None
    min_shore_distance_m: float | None = None

    def __post_init__(self) -> None:
        if self.calibration and self.hfov_deg is not None:
            raise ConfigError("Both a calibration and a field of view are given. Keep one.")
        if self.hfov_deg is not None and not 1 <= self.hfov_deg <= 170:
            raise ConfigError(
                f"A straight lens cannot have a field of view of {self.hfov_deg:g} degrees. "
                "Give 1 to 170, or a calibration file."
            )
        turned = self.mount.facing_deg % 180 or self.mount.pitch_deg
        if turned and self.calibration is None and self.hfov_deg is None:
            raise ConfigError("A turned mount needs the lens. Give hfov_deg or a calibration.")
        for name in ("height_m", "min_shore_distance_m"):
            if (metres := getattr(self, name)) is not None and not 0 < metres < math.inf:
                raise ConfigError(f"{name} is {metres:g}. Give a distance above zero.")
        if self.min_shore_distance_m is not None and self.height_m is None:
            raise ConfigError("min_shore_distance_m bounds nothing without height_m. Add it.")

    def lens(self, size: tuple[int, int], pixel_aspect: float = 1.0) -> Lens | None:
        """The lens for pictures of (width, height); None if the focal length is unknown."""
        if self.calibration:
            return self.calibration.resized(size)
        return None if self.hfov_deg is None else Lens.straight(size, self.hfov_deg, pixel_aspect)

    def dip_rad(self) -> float:
        """How far the horizon lies below level: 1.76 arc minutes times the root of the height."""
        return math.radians(1.76 / 60 * math.sqrt(self.height_m or 0))

    def shore_depression_rad(self) -> float | None:
        """The most that a shoreline can lie below level, if the operator has bounded it."""
        if self.height_m is None or self.min_shore_distance_m is None:
            return None
        return math.atan2(self.height_m, self.min_shore_distance_m)
