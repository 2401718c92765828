"""The TOML config (see docs/configuration.md)."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, ValidationInfo, field_validator

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.mount import Mount
from helmsight.core.errors import ConfigError
from helmsight.core.results import Box
from helmsight.core.settings import Settings, load_toml, suggest
from helmsight.outputs.nmea import check_gauge_name
from helmsight.outputs.outbox import ATTITUDE_MAX_AGE_S
from helmsight.sources.addresses import launch_line


class CameraConfig(Settings):
    source: str
    tasks: Annotated[list[Literal["sealine", "gauge"]], Field(min_length=1)]
    hfov_deg: float | None = None
    calibration: Path | None = None
    mount: Mount | None = None
    height_m: float | None = None
    min_shore_distance_m: float | None = None
    latency_ms: Annotated[float, Field(ge=0, le=2000)] = 0
    gauge_hz: PositiveFloat = 5

    @field_validator("calibration")
    @classmethod
    def _beside_the_config(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        return info.context["folder"] / path if path and info.context else path

    def camera(self) -> Camera:
        lens = load_lens(self.calibration) if self.calibration else None
        mount = self.mount or Mount()
        return Camera(lens, self.hfov_deg, mount, self.height_m, self.min_shore_distance_m)


class GaugeConfig(Settings):
    camera: str
    box: Box
    min: float
    max: float
    unit: str | None = None

    def setup(self, name: str) -> DialSetup:
        return DialSetup(name, self.box, self.min, self.max, self.unit)


class OutputConfig(Settings):
    protocol: Literal["nmea"] = "nmea"
    port: str
    baud: Annotated[int, Field(ge=1200, le=4_000_000)] = 38400
    attitude_hz: PositiveFloat = 25


class Config(Settings):
    cameras: Annotated[dict[str, CameraConfig], Field(min_length=1)]
    gauges: dict[str, GaugeConfig] = {}
    outputs: dict[str, OutputConfig] = {}

    def dials(self, camera: str) -> list[DialSetup]:
        return [gauge.setup(name) for name, gauge in self.gauges.items() if gauge.camera == camera]

    def check_nmea_names(self) -> None:
        for name, gauge in self.gauges.items():
            check_gauge_name(name, gauge.unit)


def load_config(path: Path) -> Config:
    """Read the file and check all of it, calibrations included."""
    config = load_toml(path, Config)
    for name, gauge in config.gauges.items():
        with _blaming(f"{path}: gauges.{name}"):
            gauge.setup(name)
            if gauge.camera not in config.cameras:
                hint = suggest(gauge.camera, list(config.cameras))
                raise ConfigError(f"There is no camera {gauge.camera!r}. {hint}")
            if "gauge" not in config.cameras[gauge.camera].tasks:
                raise ConfigError('Its camera does not read gauges. Add "gauge" to its tasks.')
    for name, camera in config.cameras.items():
        with _blaming(f"{path}: cameras.{name}"):
            launch_line(camera.source)
            camera.camera()
            if "sealine" in camera.tasks and camera.latency_ms >= 1000 * ATTITUDE_MAX_AGE_S:
                raise ConfigError(
                    f"With latency_ms = {camera.latency_ms:g}, every attitude would be too old "
                    f"to send. The camera must take under {ATTITUDE_MAX_AGE_S:g} s."
                )
            if "gauge" in camera.tasks and not config.dials(name):
                raise ConfigError("No gauge is on this camera. Add a [gauges.NAME] table.")
    with _blaming(str(path)):
        if config.outputs:
            config.check_nmea_names()
        if len({Path(output.port).resolve() for output in config.outputs.values()}) < len(
            config.outputs
        ):
            raise ConfigError("Two outputs share a port. Give each its own.")
    return config


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{place}: {error}") from error
