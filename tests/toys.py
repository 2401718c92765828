"""A task and an output that Helmsight does not ship. As a script, it is Helmsight with both."""

import json
from dataclasses import dataclass
from typing import ClassVar

from helmsight.calibration.limits import Limits
from helmsight.cli.main import main
from helmsight.core.records.base import Channel, Record
from helmsight.core.settings import NearbyPath, Settings
from helmsight.outputs.output import Output, OutputSettings
from helmsight.outputs.protocols import PROTOCOLS
from helmsight.tasks.table import TASKS
from helmsight.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class Light(Record):
    type: ClassVar[str] = "light"

    level: float | None = None

    def measurements(self):
        return [self.measured("light_level", self.level, "%", channel="light")]


class LightSettings(Settings):
    dusk: float = 10


class LightTask(Task):
    record = Light
    rate_hz = 10
    settings = LightSettings

    def __init__(self, setup, open_engine):
        pass

    def measure(self, frame):
        return [Light(level=round(frame.picture.thumbnail(8, 8).mean() / 2.55, -1))]

    @classmethod
    def channels(cls, setup):
        return {Channel("light", "light", "%"): Limits(low=LightSettings(**setup.options).dusk)}


class Logbook(Output):
    def __init__(self, path):
        self._path = path

    def publish(self, records, moment):
        with self._path.open("a") as file:
            for x in (x for record in records for x in record.measurements()):
                print(json.dumps([x.key, x.value, x.unit]), file=file)


class LogbookSettings(OutputSettings):
    file: NearbyPath

    def output(self, context):
        return Logbook(self.file)


if __name__ == "__main__":
    TASKS["light"] = LightTask
    PROTOCOLS["logbook"] = LogbookSettings
    main()
