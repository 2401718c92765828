"""The TOML config (see docs/configuration.md)."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.limits import Limits
from helmsight.calibration.mount import Mount
from helmsight.core.errors import ConfigError, blaming
from helmsight.core.results import Box
from helmsight.core.settings import NearbyPath, Settings, Versioned, load_toml, suggest
from helmsight.outputs.nmea import check_gauge_name
from helmsight.outputs.outbox import ATTITUDE_MAX_AGE_S
from helmsight.sources.addresses import launch_line


class CameraConfig(Settings):
    source: str
    tasks: Annotated[list[Literal["sealine", "gauge"]], Field(min_length=1)]
    hfov_deg: float | None = None
    calibration: NearbyPath | None = None
    mount: Mount | None = None
    height_m: float | None = None
    min_shore_distance_m: float | None = None
    latency_ms: Annotated[float, Field(ge=0, le=2000)] = 0
    gauge_hz: PositiveFloat = 5
    find_dials: bool = True

    def camera(self) -> Camera:
        lens = load_lens(self.calibration) if self.calibration else None
        mount = self.mount or Mount()
        return Camera(lens, self.hfov_deg, mount, self.height_m, self.min_shore_distance_m)


class GaugeConfig(Limits):
    camera: str
    dial: NearbyPath | None = None
    box: Box | None = None
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None

    def setup(self, name: str) -> DialSetup:
        setup = dial_setup(self.box, self.min, self.max, self.unit, self.dial)
        for limit in (self.low, self.high):
            if limit is not None and setup.min is not None and not setup.min <= limit <= setup.max:  # type: ignore[operator]
                raise ConfigError(
                    f"The limit {limit:g} lies off the scale. Give it in the dial's own unit."
                )
        return replace(setup, name=name, image_size=self.image_size or setup.image_size)


class OutputConfig(Settings):
    protocol: Literal["nmea"] = "nmea"
    port: str
    baud: Annotated[int, Field(ge=1200, le=4_000_000)] = 38400
    attitude_hz: PositiveFloat = 25


class Config(Versioned):
    cameras: Annotated[dict[str, CameraConfig], Field(min_length=1)]
    gauges: dict[str, GaugeConfig] = {}
    outputs: dict[str, OutputConfig] = {}

    def dials(self, camera: str) -> list[DialSetup]:
        return [gauge.setup(name) for name, gauge in self.gauges.items() if gauge.camera == camera]

    def check_nmea_names(self) -> None:
        for name, gauge in self.gauges.items():
            setup = gauge.setup(name)
            check_gauge_name(
                name, setup.unit, unit_is_read=setup.unit is None and setup.min is None
            )


def load_config(path: Path) -> Config:
    """Read the file and check all of it, calibrations included."""
    config = load_toml(path, Config)
    for name, gauge in config.gauges.items():
        with blaming(f"{path}: gauges.{name}"):
            gauge.setup(name)
            if gauge.camera not in config.cameras:
                hint = suggest(gauge.camera, list(config.cameras))
                raise ConfigError(f"There is no camera {gauge.camera!r}. {hint}")
            if "gauge" not in config.cameras[gauge.camera].tasks:
                raise ConfigError('Its camera does not read gauges. Add "gauge" to its tasks.')
    for name, camera in config.cameras.items():
        with blaming(f"{path}: cameras.{name}"):
            launch_line(camera.source)
            camera.camera()
            if "sealine" in camera.tasks and camera.latency_ms >= 1000 * ATTITUDE_MAX_AGE_S:
                raise ConfigError(
                    f"With latency_ms = {camera.latency_ms:g}, every attitude would be too old "
                    f"to send. The camera must take under {ATTITUDE_MAX_AGE_S:g} s."
                )
            if "gauge" in camera.tasks and not camera.find_dials and not config.dials(name):
                raise ConfigError("No gauge is on this camera. Add a [gauges.NAME] table.")
    with blaming(str(path)):
        if config.outputs:
            config.check_nmea_names()
        if len({Path(output.port).resolve() for output in config.outputs.values()}) < len(
            config.outputs
        ):
            raise ConfigError("Two outputs share a port. Give each its own.")
    return config
