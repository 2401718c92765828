"""The whole config."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, SerializeAsAny

from helmsight.config.camera import CameraSettings
from helmsight.core.clock import SYSTEM_CLOCK, Clock
from helmsight.core.errors import ConfigError, blaming
from helmsight.core.records.base import Channel
from helmsight.core.settings import NearbyPath, Settings, Versioned, chosen_by, load_toml, suggest
from helmsight.outputs.output import Output, OutputContext, OutputSettings
from helmsight.outputs.protocols import PROTOCOLS
from helmsight.tasks.gauge_settings import GaugeSettings
from helmsight.tasks.instruments import INSTRUMENTS
from helmsight.tasks.task import TaskSetup, channels_of


class StatusSettings(Settings):
    enabled: bool = True
    host: Annotated[str, Field(pattern=r"^[\w.:-]{1,63}$")] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8780


class RecordingSettings(Settings):
    folder: NearbyPath
    quota_mb: Annotated[float, Field(ge=10)] = 10_000
    segment_s: Annotated[float, Field(ge=1)] = 300
    frame_hz: PositiveFloat = 10
    quality: Annotated[int, Field(ge=30, le=100)] = 90


class MemorySettings(Settings):
    folder: NearbyPath | None = None


class EnginesSettings(Settings):
    store: NearbyPath | None = None


class Config(Versioned):
    cameras: Annotated[dict[str, CameraSettings], Field(min_length=1)]
    gauges: dict[str, Annotated[SerializeAsAny[GaugeSettings], chosen_by("kind", INSTRUMENTS)]] = {}
    outputs: dict[str, Annotated[OutputSettings, chosen_by("protocol", PROTOCOLS)]] = {}
    status: StatusSettings = StatusSettings()
    recording: RecordingSettings | None = None
    memory: MemorySettings = MemorySettings()
    engines: EnginesSettings = EnginesSettings()

    def gauges_on(self, camera: str) -> dict[str, GaugeSettings]:
        return {name: gauge for name, gauge in self.gauges.items() if gauge.camera == camera}

    def setups(self, camera: str | None = None) -> list[TaskSetup]:
        """Those of one camera, or all."""
        return [
            setup
            for name, settings in self.cameras.items()
            if camera in (None, name)
            for setup in settings.setups(name, self.gauges_on(name))
        ]

    def channels(self) -> list[Channel]:
        return channels_of(self.setups())

    def make_outputs(self, clock: Clock = SYSTEM_CLOCK) -> dict[str, Output]:
        """Checked, and not yet opened."""
        outputs, channels = {}, self.channels()
        for name, settings in self.outputs.items():
            with blaming(f"outputs.{name}"):
                outputs[name] = settings.output(OutputContext(name, channels, clock))
        return outputs

    def drift_limits_deg(self) -> dict[str, float]:
        """For each output whose sensor is cross-checked."""
        return {name: limit for name, x in self.outputs.items() if (limit := x.drift_limit())}

    def notes(self) -> list[str]:
        """What is assumed or withheld for want of a setting."""
        return [note for setup in self.setups() for note in setup.task.notes(setup)]


def load_config(path: Path) -> Config:
    """Read the file and check all of it, calibrations included."""
    config = load_toml(path, Config)
    for name, gauge in config.gauges.items():
        with blaming(f"{path}: gauges.{name}"):
            gauge.channel(name)
            if gauge.camera not in config.cameras:
                hint = suggest(gauge.camera, list(config.cameras))
                raise ConfigError(f"There is no camera {gauge.camera!r}. {hint}")
            if "gauge" not in config.cameras[gauge.camera].tasks:
                raise ConfigError('Its camera does not read gauges. Add "gauge" to its tasks.')
    for name, camera in config.cameras.items():
        with blaming(f"{path}: cameras.{name}"):
            camera.check()
            for setup in config.setups(name):
                setup.task.check(setup)
    with blaming(str(path)):
        devices = [x.device.resolve() for x in config.make_outputs().values() if x.device]
        if len(set(devices)) < len(devices):
            raise ConfigError("Two outputs share a port. Give each its own.")
    return config
