"""A `[cameras.NAME]` table."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.mount import Mount
from helmsight.calibration.mount_file import MountTable, load_mount
from helmsight.core.errors import ConfigError
from helmsight.core.settings import NearbyPath, Settings, suggest
from helmsight.sources.addresses import Source
from helmsight.tasks.gauge_settings import GaugeSettings
from helmsight.tasks.table import TASKS
from helmsight.tasks.task import TaskSetup


def _known_task(name: str) -> str:
    if name not in TASKS:
        raise ValueError(f"there is no task {name!r}. {suggest(name, list(TASKS))}")
    return name


_TaskName = Annotated[str, AfterValidator(_known_task)]


class CameraSettings(Settings):
    """Beside its own keys, it takes those that each task adds."""

    model_config = ConfigDict(extra="allow")

    source: Annotated[str, Field(repr=False)]
    tasks: Annotated[list[_TaskName], Field(min_length=1)]
    size: tuple[PositiveInt, PositiveInt] | None = None
    fps: PositiveInt | None = None
    mirror: bool = False
    hfov_deg: float | None = None
    calibration: NearbyPath | None = None
    mount: MountTable | None = None
    height_m: float | None = None
    min_shore_distance_m: float | None = None
    latency_ms: Annotated[float, Field(ge=0, le=2000)] = 0
    rate_hz: dict[_TaskName, PositiveFloat] = {}
    priority: dict[_TaskName, Annotated[int, Field(ge=1, le=9)]] = {}

    @classmethod
    def known_keys(cls) -> Mapping[str, FieldInfo]:
        added = (task.settings.model_fields for task in TASKS.values())
        return cls.model_fields | {key: field for fields in added for key, field in fields.items()}

    @field_validator("mount", mode="before")
    @classmethod
    def _from_its_file(cls, mount: Any, info: ValidationInfo) -> Any:
        is_file = isinstance(mount, str) and info.context
        return load_mount(info.context["folder"] / mount) if is_file and info.context else mount

    @model_validator(mode="after")
    def _tasks_keys_are_sound(self) -> "CameraSettings":
        for name, task in TASKS.items():
            if name in self.tasks or self._options(name):
                task.settings.model_validate(self._options(name))
        return self

    def _options(self, task: str) -> dict[str, Any]:
        own = TASKS[task].settings.model_fields
        return {key: value for key, value in (self.model_extra or {}).items() if key in own}

    def geometry(self) -> Camera:
        lens = load_lens(self.calibration) if self.calibration else None
        mount = self.mount.mount() if self.mount else Mount()
        return Camera(lens, self.hfov_deg, mount, self.height_m, self.min_shore_distance_m)

    def camera_source(self) -> Source:
        return Source(self.source, self.size, self.fps, self.mirror)

    def setups(self, camera: str, gauges: Mapping[str, GaugeSettings]) -> list[TaskSetup]:
        """In the order of their priority."""
        geometry = self.geometry()
        setups = [
            TaskSetup(
                name,
                TASKS[name],
                camera,
                rate_hz=self.rate_hz.get(name, TASKS[name].rate_hz),
                priority=self.priority.get(name, TASKS[name].priority),
                geometry=geometry,
                has_mount=self.mount is not None,
                gauges=gauges,
                options=self._options(name),
            )
            for name in dict.fromkeys(self.tasks)
        ]
        return sorted(setups, key=lambda setup: setup.priority)

    def max_age_s(self) -> float:
        """Of a frame that is still of use to all its tasks."""
        return min(TASKS[name].record.max_age_s for name in self.tasks)

    def check(self) -> None:
        self.camera_source().launch_lines(hardware=False)
        for name in {*self.rate_hz, *self.priority} - set(self.tasks):
            raise ConfigError(f"It has a rate or a priority for {name}. Add that to its tasks.")
        if self.latency_ms >= 1000 * self.max_age_s():
            raise ConfigError(
                f"With latency_ms = {self.latency_ms:g}, every result would be too old to send. "
                f"The camera must take under {self.max_age_s():g} s."
            )
