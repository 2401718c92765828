"""The settings that the wire's protocols share."""

from abc import abstractmethod
from collections import Counter
from typing import Annotated, ClassVar

from pydantic import Field, PositiveFloat

from helmsight.core.errors import ConfigError
from helmsight.core.records.attitude import AXES, drift_channel
from helmsight.core.settings import suggest
from helmsight.outputs.output import OutputContext, OutputSettings
from helmsight.outputs.wire.links import link_to
from helmsight.outputs.wire.protocol import Protocol
from helmsight.outputs.wire.wire import Wire

_DRIFT_NAMES = ("DRIFT_R", "DRIFT_P")


class WireSettings(OutputSettings):
    port: str
    baud: Annotated[int, Field(ge=1200, le=4_000_000)] = 38400
    attitude_hz: PositiveFloat = 25

    @abstractmethod
    def speaker(self, context: OutputContext) -> Protocol: ...

    def output(self, context: OutputContext) -> Wire:
        link = link_to(self.port, self.baud, context.clock)
        return Wire(link, self.speaker(context), self.attitude_hz, context)


class NamingSettings(WireSettings):
    """Of a protocol that sends each value under a name, and can hear another sensor."""

    attitude_names: ClassVar[dict[str, str]]
    """Its usual names for roll and pitch, in the order in which it sends them."""
    cut_names_at: ClassVar[int | None] = None

    names: dict[str, str] = {}
    cross_check: bool = True
    drift_limit_deg: PositiveFloat = 2

    def drift_limit(self) -> float | None:
        return self.drift_limit_deg if self.cross_check else None

    def channel_names(self, context: OutputContext) -> dict[str, str]:
        """By each channel's id. The drift that it sends is that of its own sensor."""
        others = [channel for channel in context.channels if channel.id not in AXES]
        known = [*AXES, *(channel.name for channel in others)]
        for key in self.names:
            if key not in known:
                raise ConfigError(f"There is no value {key!r} to name. {suggest(key, known)}")
        names = {axis: self.names.get(axis, usual) for axis, usual in self.attitude_names.items()}
        names |= {x.id: self.names.get(x.name, x.name[: self.cut_names_at]) for x in others}
        for axis, name in zip(AXES, _DRIFT_NAMES, strict=True):
            names[drift_channel(axis, context.name)] = name
        ((name, count),) = Counter(names.values()).most_common(1)
        if count > 1:
            raise ConfigError(f"Two values would be sent as {name!r}. Tell them apart in `names`.")
        return names
