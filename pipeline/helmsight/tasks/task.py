"""What a task is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from helmsight.calibration.camera import Camera
from helmsight.calibration.limits import Limits
from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame
from helmsight.core.records.base import Channel, Record
from helmsight.core.samples import Sample
from helmsight.core.settings import Settings
from helmsight.core.status import Status
from helmsight.perception.panel.memory import GaugeMemory
from helmsight.tasks.gauge_settings import GaugeSettings


@dataclass(frozen=True)
class TaskSetup:
    """One task on one camera, as the config or the command line has it."""

    name: str
    task: "type[Task]"
    camera: str
    rate_hz: float | None
    """Aboard, the most frames a second. None is every frame."""
    priority: int
    geometry: Camera = field(default_factory=Camera)
    has_mount: bool = False
    """Whether the geometry's mount was given, and not assumed."""
    gauges: Mapping[str, GaugeSettings] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """What the camera's table gives for the keys of the task's `settings`."""

    @property
    def subject(self) -> str:
        return f"{self.name} on {self.camera}"

    @property
    def period_s(self) -> float:
        return 1 / self.rate_hz if self.rate_hz else 0.0

    @property
    def fresh_s(self) -> float:
        """How long after its capture a record may still be a sound camera's newest."""
        return self.task.record.max_age_s + self.period_s


class Task(ABC):
    """Turns one camera's frames into records. It does no I/O, and takes time from the frames."""

    record: ClassVar[type[Record]]
    rate_hz: ClassVar[float | None] = None
    priority: ClassVar[int] = 3
    """These two are the defaults of the camera's keys."""
    settings: ClassVar[type[Settings]] = Settings
    """The keys that it adds to a camera's table."""
    enough_rows: ClassVar[float] = math.inf
    """For a task that only samples its picture, and never asks for the `image`."""
    needs_new_pictures: ClassVar[bool] = False
    """Whether a repeated picture is `frozen`, and gives no value."""

    @abstractmethod
    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None: ...

    @abstractmethod
    def measure(self, frame: Frame) -> Sequence[Record]:
        """One record or more. The job fills in their `source` and `time_s`."""

    def blank(self, status: Status) -> Sequence[Record]:
        """The records of a frame that cannot be measured. Any thread may ask."""
        return [self.record(status=status)]

    def on_sample(self, sample: Sample) -> None:
        """Hear a sample whose `source` is its camera. Any thread may call it."""

    def memories(self) -> Mapping[str, GaugeMemory]:
        """What is worth keeping of each gauge for the next start. Any thread may ask."""
        return {}

    @classmethod
    def channels(cls, setup: TaskSetup) -> Mapping[Channel, Limits | None]:
        """The values that it offers to the wire. Those with limits raise alarms."""
        return {}

    @classmethod
    def notes(cls, setup: TaskSetup) -> Sequence[str]:
        """What is assumed or withheld for want of a setting."""
        return ()

    @classmethod
    def check(cls, setup: TaskSetup) -> None:
        """Raise ConfigError if the settings leave it nothing to do, or contradict each other."""


def channels_of(setups: Iterable[TaskSetup]) -> list[Channel]:
    return list({x.id: x for setup in setups for x in setup.task.channels(setup)}.values())
