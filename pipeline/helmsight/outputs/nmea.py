"""NMEA 0183 XDR sentences: `$IIXDR,type,value,unit,name,...*checksum`."""

import math
import operator
import re
from functools import reduce

import numpy as np

from helmsight.core.errors import ConfigError
from helmsight.core.results import OK, GaugeReading, Result, SeaLine
from helmsight.core.units import parse_unit

MAX_NAME = 32
"""Leaves room for any value within a sentence's 82 characters."""

# XDR's type and unit letters for each quantity, in that quantity's first unit.
_TRANSDUCERS = {
    "pressure": "PP",
    "temperature": "CC",
    "rotation": "TR",
    "voltage": "UV",
    "current": "IA",
    "frequency": "FH",
    "angle": "AD",
    "humidity": "HP",
    "share": "GP",
}

# OpenCPN's dashboard takes any name that contains one of these, within the type. Attitude names
# are refused whatever the type, because a mistake there is the costliest.
_TAKEN = {
    "PTCH": (None, "the vessel's pitch"),
    "PITCH": (None, "the vessel's pitch"),
    "ROLL": (None, "the vessel's roll"),
    "AIR": ("C", "the air temperature"),
    "WATER": ("C", "the sea temperature"),
    "BARO": ("P", "the barometer"),
}


def transducer(name: str, unit: str | None, value: float) -> tuple[str, float, str]:
    """XDR's type letter, the value in its unit, and that unit's letter."""
    known = parse_unit(unit)
    if known is None or known.quantity not in _TRANSDUCERS:
        return "G", value, ""
    kind, letter = tuple(_TRANSDUCERS[known.quantity])
    is_level = known.quantity == "share" and name.upper().startswith("FUEL")
    return "V" if is_level else kind, known.to_base(value), letter


def check_gauge_name(name: str, unit: str | None, *, unit_is_read: bool = False) -> None:
    """A unit that is read off the dial may turn out to be any."""
    if (
        not re.fullmatch(rf"[ -}}]{{1,{MAX_NAME}}}", name)
        or name.isspace()
        or re.search(r"[$*,!\\^]", name)
    ):
        raise ConfigError(
            f"The gauge name {name!r} cannot go in an NMEA sentence. "
            f"Use up to {MAX_NAME} ASCII characters, without $ * , ! \\ ^ ~."
        )
    for word, (kind, meaning) in _TAKEN.items():
        if word in name.upper() and (unit_is_read or kind in (None, transducer(name, unit, 0)[0])):
            raise ConfigError(
                f"Chart plotters would show the gauge {name!r} as {meaning}, "
                f"because its name contains {word}. Rename it{', or give its unit' * unit_is_read}."
            )


def sentence(result: Result) -> bytes | None:
    """The result's sentence; None if it has nothing that may go on the wire."""
    fields = []
    if result.status == OK and isinstance(result, SeaLine) and result.trusted:
        for name, angle in (("PTCH", result.pitch_deg), ("ROLL", result.roll_deg)):
            if angle is not None and math.isfinite(angle):
                fields.append(f"A,{round(angle, 2) + 0:.2f},D,{name}")
    if result.status == OK and isinstance(result, GaugeReading) and result.name:
        read = math.nan if result.value is None else result.value
        kind, value, letter = transducer(result.name, result.unit, read)
        if abs(value) < 1e15:
            number = np.format_float_positional(
                round(value, 9) + 0.0, 5, fractional=False, trim="-"
            )
            fields.append(f"{kind},{number},{letter},{result.name}")
    if not fields:
        return None
    body = ",".join(["IIXDR", *fields]).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(operator.xor, body))
