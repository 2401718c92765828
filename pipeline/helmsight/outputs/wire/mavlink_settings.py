"""MAVLink's settings. They stand apart because pymavlink takes a tenth of a second to import."""

import re
from typing import Annotated

from pydantic import Field, PositiveFloat, model_validator

from helmsight.core.errors import ConfigError
from helmsight.outputs.output import OutputContext
from helmsight.outputs.wire.protocol import Protocol
from helmsight.outputs.wire.settings import NamingSettings

_GROUND_STATION = 255
_LONGEST_NAME = 9  # PX4 erases a tenth character.

_SystemId = Annotated[int, Field(ge=1, le=255)]


class MavlinkSettings(NamingSettings):
    attitude_names = {"roll": "ROLL", "pitch": "PITCH"}
    cut_names_at = _LONGEST_NAME

    attitude_hz: PositiveFloat = 10
    """An autopilot forwards what it gets over its radio, so this is less than on other ports."""
    system_id: _SystemId = 1
    ground_station_id: _SystemId = _GROUND_STATION
    send_attitude: bool = False

    @model_validator(mode="after")
    def _not_a_ground_station(self) -> "MavlinkSettings":
        if self.system_id in (self.ground_station_id, _GROUND_STATION):
            raise ValueError(
                f"system_id {self.system_id} is a ground station's, and heartbeats under it would "
                "defeat the autopilot's link-loss failsafe. Give the vehicle's system id."
            )
        return self

    def speaker(self, context: OutputContext) -> Protocol:
        from helmsight.outputs.wire.mavlink import Mavlink

        names = self.channel_names(context)
        for name in names.values():
            if not re.fullmatch(rf"[ -~]{{1,{_LONGEST_NAME}}}", name):
                raise ConfigError(
                    f"MAVLink cannot carry the name {name!r}. "
                    f"Under `names`, give one of up to {_LONGEST_NAME} ASCII characters."
                )
        return Mavlink(
            names,
            self.system_id,
            context.clock,
            attitude=self.send_attitude,
            listen=self.cross_check,
        )
