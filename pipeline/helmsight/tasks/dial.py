"""The instrument kind `dial`."""

from collections.abc import Iterable
from dataclasses import replace

from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.core.engine import OpenEngine
from helmsight.core.errors import ConfigError
from helmsight.core.records.base import Channel
from helmsight.core.settings import NearbyPath
from helmsight.perception.gauge.on_panel import named_dial
from helmsight.perception.panel.instrument import NamedGauge
from helmsight.tasks.gauge_settings import GaugeSettings


class DialSettings(GaugeSettings):
    dial: NearbyPath | None = None
    min: float | None = None
    max: float | None = None

    def setup(self, name: str | None = None) -> DialSetup:
        setup = dial_setup(self.box, self.min, self.max, self.unit, self.dial)
        if setup.min is not None and setup.max is not None:
            for limit in (self.low, self.high):
                if limit is not None and not setup.min <= limit <= setup.max:
                    raise ConfigError(
                        f"The limit {limit:g} lies off the scale. Give it in the dial's own unit."
                    )
        return replace(setup, name=name, image_size=self.image_size or setup.image_size)

    def instrument(self, name: str, open_engine: OpenEngine) -> NamedGauge:
        return named_dial(self.setup(name), open_engine)

    def channel(self, name: str) -> Channel:
        setup = self.setup(name)
        # A dial's words are read only when its range is not given.
        any_unit = setup.unit is None and setup.min is None
        return super().channel(name)._replace(unit=setup.unit, any_unit=any_unit)

    def drawn_at(self) -> tuple[int, int] | None:
        return self.setup().image_size


def dial_gauges(camera: str, dials: Iterable[DialSetup]) -> dict[str, DialSettings]:
    """The `[gauges]` tables of named dials whose boxes and ranges are known."""
    return {
        x.name: DialSettings(camera=camera, box=x.box, min=x.min, max=x.max, unit=x.unit)
        for x in dials
        if x.name
    }
