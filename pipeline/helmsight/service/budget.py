"""Whether the rates asked for fit a serial line."""

from helmsight.service.config import Config
from helmsight.service.wire import Wire


def line_budget(config: Config, wire: Wire) -> str | None:
    """What will be sent, if it is less than was asked for."""
    cameras, rates = config.cameras, wire.rates
    gauges_hz = sum(cameras[gauge.camera].hz("gauge") or 0 for gauge in config.gauges.values())
    attitude_hz, share = rates.achieved(gauges_hz * wire.protocol.gauge_bytes)
    parts = []
    if any("sealine" in camera.tasks for camera in cameras.values()):
        parts.append(
            f"attitude at about {attitude_hz:.0f} Hz of the {rates.attitude_hz:g} asked for"
        )
    else:
        attitude_hz = rates.attitude_hz
    if attitude_hz >= rates.attitude_hz and share >= 1:
        return None
    if gauges_hz:
        asked_hz = gauges_hz / len(config.gauges)
        parts.append(
            f"each gauge at about {asked_hz * share:.2g} Hz of the {asked_hz:.2g} asked for"
        )
    return (
        f"The rates do not fit {wire.link.baud} baud. It will send {', and '.join(parts)}. "
        "Raise the baud rate, or lower attitude_hz or rate_hz."
    )
