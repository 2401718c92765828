"""The table of output protocols, by the name that the config gives."""

from helmsight.outputs.output import OutputSettings
from helmsight.outputs.wire.json_lines import JsonSettings
from helmsight.outputs.wire.mavlink_settings import MavlinkSettings
from helmsight.outputs.wire.nmea import NmeaSettings

PROTOCOLS: dict[str, type[OutputSettings]] = {
    "nmea": NmeaSettings,
    "mavlink": MavlinkSettings,
    "json": JsonSettings,
}
