"""The config's `[outputs.NAME]` tables."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, model_validator

from helmsight.calibration.dial import DialSetup
from helmsight.core.errors import ConfigError
from helmsight.core.settings import Settings, suggest
from helmsight.outputs import nmea
from helmsight.outputs.json_lines import JsonLines
from helmsight.outputs.links import link_to
from helmsight.outputs.protocol import DRIFT_NAMES, Names, Protocol
from helmsight.service.wire import Wire

_GROUND_STATION = 255
_MAVLINK_NAME = 9  # PX4 erases a tenth character.
_ONLY_FOR = {
    "system_id": ("mavlink",),
    "ground_station_id": ("mavlink",),
    "send_attitude": ("mavlink",),
    "names": ("nmea", "mavlink"),
    "cross_check": ("nmea", "mavlink"),
    "drift_limit_deg": ("nmea", "mavlink"),
}

_SystemId = Annotated[int, Field(ge=1, le=255)]


class OutputConfig(Settings):
    protocol: Literal["nmea", "mavlink", "json"] = "nmea"
    port: str
    baud: Annotated[int, Field(ge=1200, le=4_000_000)] = 38400
    attitude_hz: PositiveFloat | None = None
    names: dict[str, str] = {}
    cross_check: bool = True
    drift_limit_deg: PositiveFloat = 2
    system_id: _SystemId = 1
    ground_station_id: _SystemId = _GROUND_STATION
    send_attitude: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> "OutputConfig":
        for key in sorted(self.model_fields_set & set(_ONLY_FOR)):
            if self.protocol not in _ONLY_FOR[key]:
                raise ValueError(f"{key} means nothing to {self.protocol}. Remove it.")
        if self.system_id in (self.ground_station_id, _GROUND_STATION):
            raise ValueError(
                f"system_id {self.system_id} is a ground station's, and heartbeats under it would "
                "defeat the autopilot's link-loss failsafe. Give the vehicle's system id."
            )
        return self

    def wire(self, output: str = "", dials: Sequence[DialSetup] = ()) -> Wire:
        """Checked, and not yet opened."""
        # An autopilot forwards what it gets over its radio, so MAVLink asks for less.
        attitude_hz = self.attitude_hz or (10 if self.protocol == "mavlink" else 25)
        return Wire(link_to(self.port, self.baud), self._protocol(output, dials), attitude_hz)

    def _protocol(self, output: str, dials: Sequence[DialSetup]) -> Protocol:
        if self.protocol == "json":
            return JsonLines()
        names = self._names(output, [dial.name for dial in dials if dial.name])
        if self.protocol == "nmea":
            nmea.check_names(names, dials)
            return nmea.Nmea(names)
        from helmsight.outputs.mavlink import Mavlink  # Its import takes a tenth of a second.

        for name in (names.roll, names.pitch, *names.gauges.values()):
            if not re.fullmatch(rf"[ -~]{{1,{_MAVLINK_NAME}}}", name):
                raise ConfigError(
                    f"MAVLink cannot carry the name {name!r}. "
                    f"Under `names`, give one of up to {_MAVLINK_NAME} ASCII characters."
                )
        return Mavlink(names, self.system_id, attitude=self.send_attitude, listen=self.cross_check)

    def _names(self, output: str, gauges: Sequence[str]) -> Names:
        for key in self.names:
            if key not in (known := ["roll", "pitch", *gauges]):
                raise ConfigError(f"There is no value {key!r} to name. {suggest(key, known)}")
        is_mavlink = self.protocol == "mavlink"
        names = Names(
            self.names.get("roll", "ROLL"),
            self.names.get("pitch", "PITCH" if is_mavlink else "PTCH"),
            {g: self.names.get(g, g[:_MAVLINK_NAME] if is_mavlink else g) for g in gauges},
            output,
        )
        used = Counter([names.roll, names.pitch, *DRIFT_NAMES, *names.gauges.values()])
        ((name, count),) = used.most_common(1)
        if count > 1:
            raise ConfigError(f"Two values would be sent as {name!r}. Tell them apart in `names`.")
        return names
