"""The TOML config (see docs/configuration.md)."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.limits import Limits
from helmsight.calibration.mount import Mount
from helmsight.calibration.mount_file import MountTable, load_mount
from helmsight.core.errors import ConfigError, blaming
from helmsight.core.results import Box
from helmsight.core.settings import NearbyPath, Settings, Versioned, load_toml, suggest
from helmsight.outputs.outbox import Kind
from helmsight.service.output_config import OutputConfig
from helmsight.service.wire import Wire
from helmsight.sources.addresses import Source

Task = Literal["sealine", "gauge", "scene", "edges"]

_USUAL_HZ: dict[Task, float | None] = {"sealine": None, "gauge": 5, "scene": 2, "edges": 2}
_USUAL_PRIORITY: dict[Task, int] = {"sealine": 1, "gauge": 2, "scene": 3, "edges": 3}


class CameraConfig(Settings):
    source: Annotated[str, Field(repr=False)]
    tasks: Annotated[list[Task], Field(min_length=1)]
    size: tuple[PositiveInt, PositiveInt] | None = None
    fps: PositiveInt | None = None
    hfov_deg: float | None = None
    calibration: NearbyPath | None = None
    mount: MountTable | None = None
    height_m: float | None = None
    min_shore_distance_m: float | None = None
    latency_ms: Annotated[float, Field(ge=0, le=2000)] = 0
    rate_hz: dict[Task, PositiveFloat] = {}
    priority: dict[Task, Annotated[int, Field(ge=1, le=9)]] = {}
    find_dials: bool = True

    @field_validator("mount", mode="before")
    @classmethod
    def _from_its_file(cls, mount: Any, info: ValidationInfo) -> Any:
        is_file = isinstance(mount, str) and info.context
        return load_mount(info.context["folder"] / mount) if is_file and info.context else mount

    def camera(self) -> Camera:
        lens = load_lens(self.calibration) if self.calibration else None
        mount = self.mount.mount() if self.mount else Mount()
        return Camera(lens, self.hfov_deg, mount, self.height_m, self.min_shore_distance_m)

    def camera_source(self) -> Source:
        return Source(self.source, self.size, self.fps)

    def ranked_tasks(self) -> list[Task]:
        return sorted(dict.fromkeys(self.tasks), key=self.rank)

    def hz(self, task: Task) -> float | None:
        """None means every frame."""
        return self.rate_hz.get(task, _USUAL_HZ[task])

    def rank(self, task: Task) -> int:
        return self.priority.get(task, _USUAL_PRIORITY[task])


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
        limits = [limit for limit in (self.low, self.high) if limit is not None]
        for limit in limits if setup.min is not None and setup.max is not None else ():
            if not (setup.min or 0) <= limit <= (setup.max or 0):
                raise ConfigError(
                    f"The limit {limit:g} lies off the scale. Give it in the dial's own unit."
                )
        return replace(setup, name=name, image_size=self.image_size or setup.image_size)


class StatusConfig(Settings):
    enabled: bool = True
    host: Annotated[str, Field(pattern=r"^[\w.:-]{1,63}$")] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8780


class RecordingConfig(Settings):
    folder: NearbyPath
    quota_mb: Annotated[float, Field(ge=10)] = 10_000
    segment_s: Annotated[float, Field(ge=1)] = 300
    frame_hz: PositiveFloat = 10
    quality: Annotated[int, Field(ge=30, le=100)] = 90


class EnginesConfig(Settings):
    store: NearbyPath | None = None


class Config(Versioned):
    cameras: Annotated[dict[str, CameraConfig], Field(min_length=1)]
    gauges: dict[str, GaugeConfig] = {}
    outputs: dict[str, OutputConfig] = {}
    status: StatusConfig = StatusConfig()
    recording: RecordingConfig | None = None
    engines: EnginesConfig = EnginesConfig()

    def dials(self, camera: str | None = None) -> list[DialSetup]:
        """Those of one camera, or all."""
        return [g.setup(name) for name, g in self.gauges.items() if camera in (None, g.camera)]

    def wires(self) -> dict[str, Wire]:
        wires = {}
        for name, output in self.outputs.items():
            with blaming(f"outputs.{name}"):
                wires[name] = output.wire(name, self.dials())
        return wires

    def notes(self) -> list[str]:
        """What is assumed or withheld for want of a setting."""
        notes = []
        for name, camera in self.cameras.items():
            if "sealine" in camera.tasks and camera.mount is None:
                notes.append(
                    f"camera {name} has no mount, so it is assumed level and facing the bow."
                )
            if "sealine" in camera.tasks and camera.min_shore_distance_m is None:
                notes.append(
                    f"camera {name} sends no angles from a shoreline "
                    "until height_m and min_shore_distance_m are set."
                )
        return notes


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
            _check_camera(camera)
            if "gauge" in camera.tasks and not camera.find_dials and not config.dials(name):
                raise ConfigError("No gauge is on this camera. Add a [gauges.NAME] table.")
    with blaming(str(path)):
        links = [wire.link for wire in config.wires().values()]
        ports = [Path(link.path).resolve() for link in links if link.baud]
        if len(set(ports)) < len(ports):
            raise ConfigError("Two outputs share a port. Give each its own.")
    return config


def _check_camera(camera: CameraConfig) -> None:
    camera.camera_source().launch_lines(hardware=False)
    camera.camera()
    for task in {*camera.rate_hz, *camera.priority} - set(camera.tasks):
        raise ConfigError(f"It has a rate or a priority for {task}. Add that to its tasks.")
    if "sealine" in camera.tasks and camera.latency_ms >= 1000 * Kind.ATTITUDE.value:
        raise ConfigError(
            f"With latency_ms = {camera.latency_ms:g}, every attitude would be too old "
            f"to send. The camera must take under {Kind.ATTITUDE.value:g} s."
        )
