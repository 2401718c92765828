"""NMEA 0183 XDR sentences: `$IIXDR,type,value,unit,name,...*checksum`."""

import math
import operator
import re
from dataclasses import dataclass
from functools import reduce

import numpy as np

from helmsight.core.errors import ConfigError
from helmsight.core.results import OK, GaugeReading, Result, SeaLine

MAX_NAME = 32
"""Leaves room for any value within a sentence's 82 characters."""


@dataclass(frozen=True)
class Transducer:
    """XDR's type and unit letters, and the conversion to that unit."""

    type: str
    unit: str
    scale: float = 1.0
    offset: float = 0.0


_PASCALS = {
    "pa": 1,
    "hpa": 100,
    "mbar": 100,
    "kpa": 1e3,
    "mpa": 1e6,
    "bar": 1e5,
    "barg": 1e5,
    "psi": 6894.757,
    "psig": 6894.757,
    "kg/cm2": 98066.5,
    "kgf/cm2": 98066.5,
    "atm": 101325,
    "inhg": 3386.389,
    "mmhg": 133.3224,
}
_TRANSDUCERS = {
    **{unit: Transducer("P", "P", pascals) for unit, pascals in _PASCALS.items()},
    **dict.fromkeys(["c", "°c", "degc", "℃", "celsius"], Transducer("C", "C")),
    **dict.fromkeys(["f", "°f", "degf", "℉", "fahrenheit"], Transducer("C", "C", 5 / 9, -160 / 9)),
    **dict.fromkeys(["rpm", "1/min", "r/min"], Transducer("T", "R")),
    **dict.fromkeys(["v", "volt", "volts"], Transducer("U", "V")),
    **dict.fromkeys(["a", "amp", "amps"], Transducer("I", "A")),
    **dict.fromkeys(["°", "deg"], Transducer("A", "D")),
    "k": Transducer("C", "C", 1, -273.15),
    "x100rpm": Transducer("T", "R", 100),
    "x1000rpm": Transducer("T", "R", 1000),
    "mv": Transducer("U", "V", 1e-3),
    "kv": Transducer("U", "V", 1e3),
    "ma": Transducer("I", "A", 1e-3),
    "ka": Transducer("I", "A", 1e3),
    "hz": Transducer("F", "H"),
    "%rh": Transducer("H", "P"),
}
_GENERIC = Transducer("G", "")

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


def transducer(unit: str | None) -> Transducer:
    spelling = (unit or "").lower().translate(str.maketrans("²º×", "2°x", " "))  # noqa: RUF001
    return _TRANSDUCERS.get(spelling, _GENERIC)


def check_gauge_name(name: str, unit: str | None) -> None:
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
        if word in name.upper() and kind in (None, transducer(unit).type):
            raise ConfigError(
                f"Chart plotters would show the gauge {name!r} as {meaning}, "
                f"because its name contains {word}. Rename it."
            )


def sentence(result: Result) -> bytes | None:
    """The result's sentence; None if it has nothing that may go on the wire."""
    fields = []
    if result.status == OK and isinstance(result, SeaLine) and result.trusted:
        for name, angle in (("PTCH", result.pitch_deg), ("ROLL", result.roll_deg)):
            if angle is not None and math.isfinite(angle):
                fields.append(f"A,{round(angle, 2) + 0:.2f},D,{name}")
    if result.status == OK and isinstance(result, GaugeReading) and result.name:
        kind = transducer(result.unit)
        value = math.nan if result.value is None else result.value * kind.scale + kind.offset
        if abs(value) < 1e15:
            number = np.format_float_positional(
                round(value, 9) + 0.0, 5, fractional=False, trim="-"
            )
            fields.append(f"{kind.type},{number},{kind.unit},{result.name}")
    if not fields:
        return None
    body = ",".join(["IIXDR", *fields]).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(operator.xor, body))
