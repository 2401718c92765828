"""What a `[gauges.NAME]` table holds for an instrument of any kind."""

from abc import ABC, abstractmethod

from pydantic import PositiveInt

from helmsight.calibration.limits import Limits
from helmsight.core.arrays import Box
from helmsight.core.engine import OpenEngine
from helmsight.core.records.base import Channel
from helmsight.core.records.gauge import gauge_channel
from helmsight.perception.panel.instrument import NamedGauge


class GaugeSettings(Limits, ABC):
    """Each kind derives its own."""

    camera: str
    kind: str = "dial"
    box: Box | None = None
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    unit: str | None = None

    @abstractmethod
    def instrument(self, name: str, open_engine: OpenEngine) -> NamedGauge:
        """Called once, when the camera's job is made."""

    def channel(self, name: str) -> Channel:
        """Raises ConfigError if the settings contradict each other."""
        return Channel(gauge_channel(name), name, self.unit, any_unit=self.unit is None)

    def drawn_at(self) -> tuple[int, int] | None:
        """The size of the picture that its box was drawn on, if that is known."""
        return self.image_size
