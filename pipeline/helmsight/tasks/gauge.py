"""The instruments of a panel."""

from collections.abc import Mapping

from helmsight.calibration.limits import Limits
from helmsight.core.engine import OpenEngine
from helmsight.core.errors import ConfigError
from helmsight.core.frames import Frame
from helmsight.core.records.base import Channel
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.settings import Settings
from helmsight.core.status import Status
from helmsight.perception.gauge.on_panel import DialFinder
from helmsight.perception.panel.follower import PanelFollower
from helmsight.tasks.task import Task, TaskSetup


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

    def measure(self, frame: Frame) -> list[GaugeReading]:
        return self._follower.update(frame.image, frame.clock_s)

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
