"""The table of instrument kinds, by the name that a gauge's `kind` gives."""

from helmsight.tasks.dial import DialSettings
from helmsight.tasks.gauge_settings import GaugeSettings

INSTRUMENTS: dict[str, type[GaugeSettings]] = {
    "dial": DialSettings,
}
