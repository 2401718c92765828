"""The instruments of a panel."""

from collections import deque
from collections.abc import Mapping

from helmsight.calibration.limits import Limits
from helmsight.core.engine import OpenEngine
from helmsight.core.errors import ConfigError
from helmsight.core.frames import Frame
from helmsight.core.records.base import Channel
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.samples import Accepted, Remembered, Sample
from helmsight.core.settings import Settings
from helmsight.core.status import Status
from helmsight.perception.gauge.on_panel import DialFinder
from helmsight.perception.panel.follower import PanelFollower
from helmsight.perception.panel.memory import GaugeMemory
from helmsight.perception.panel.memory_text import read_memory
from helmsight.tasks.task import Task, TaskSetup

_MOST_ACCEPTED = 256  # That wait for a frame from a dead camera. The oldest gives way.


class PanelSettings(Settings):
    find_dials: bool = True


class GaugeTask(Task):
    record = GaugeReading
    rate_hz = 5
    priority = 2
    settings = PanelSettings

    def __init__(self, setup: TaskSetup, open_engine: OpenEngine) -> None:
        named = [gauge.instrument(name, open_engine) for name, gauge in setup.gauges.items()]
        discover = PanelSettings(**setup.options).find_dials
        self._follower = PanelFollower(named, DialFinder(open_engine) if discover else None)
        self._accepted: deque[Accepted] = deque(maxlen=_MOST_ACCEPTED)

    def measure(self, frame: Frame) -> list[GaugeReading]:
        # Each waits for a frame that was taken after it, which is the same frame in a replay.
        while self._accepted and self._accepted[0].clock_s <= frame.clock_s:
            self._follower.named.accept(self._accepted[0].gauge, afresh=self._accepted[0].afresh)
            self._accepted.popleft()
        return self._follower.update(frame.image, frame.clock_s)

    def on_sample(self, sample: Sample) -> None:
        if isinstance(sample, Accepted):
            self._accepted.append(sample)
        elif isinstance(sample, Remembered):
            memory = None if sample.text is None else read_memory(sample.text)
            self._follower.named.recall(sample.gauge, memory)

    def memories(self) -> Mapping[str, GaugeMemory]:
        outdated = {sample.gauge for sample in self._accepted.copy()}
        return {x: kept for x, kept in self._follower.named.memories().items() if x not in outdated}

    def blank(self, status: Status) -> list[GaugeReading]:
        return self._follower.blank(status)

    @classmethod
    def channels(cls, setup: TaskSetup) -> Mapping[Channel, Limits]:
        return {
            gauge.channel(name)._replace(rate_hz=setup.rate_hz or 0): gauge
            for name, gauge in setup.gauges.items()
        }

    @classmethod
    def check(cls, setup: TaskSetup) -> None:
        if not setup.gauges and not PanelSettings(**setup.options).find_dials:
            raise ConfigError("No gauge is on this camera. Add a [gauges.NAME] table.")
