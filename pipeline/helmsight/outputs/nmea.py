"""NMEA 0183: `$IIXDR,type,value,unit,name,...*checksum` for values, and TXT for words."""

import math
import operator
import re
from collections import deque
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.core.errors import ConfigError
from helmsight.core.results import OK, Alarm, Attitude, Drift, GaugeReading, Health, Result
from helmsight.core.units import parse_unit
from helmsight.outputs.outbox import Kind, Message
from helmsight.outputs.protocol import DRIFT_NAMES, Names, Protocol, Reference, notice

MAX_NAME = 32
"""Leaves room for any value within a sentence's 82 characters."""

_MOST_ATTITUDE_NAMES = 44
_TEXT_WIDTH = 61
_LONGEST_HEARD = 256
_RESERVED = re.compile(r"[$*,!\\^]")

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


def check_names(names: Names, dials: Sequence[DialSetup]) -> None:
    for name in (names.roll, names.pitch, *names.gauges.values()):
        if (
            not re.fullmatch(rf"[ -}}]{{1,{MAX_NAME}}}", name)
            or name.isspace()
            or _RESERVED.search(name)
        ):
            raise ConfigError(
                f"The name {name!r} cannot go in an NMEA sentence. "
                f"Use up to {MAX_NAME} ASCII characters, without $ * , ! \\ ^ ~."
            )
    if len(names.roll + names.pitch) > _MOST_ATTITUDE_NAMES:
        raise ConfigError(f"The names of roll and pitch pass {_MOST_ATTITUDE_NAMES} characters.")
    for dial in dials:
        name = names.gauges[dial.name or ""]
        # A unit that is read off the dial may turn out to be any.
        unknown = dial.unit is None and dial.min is None
        for word, (kind, meaning) in _TAKEN.items():
            if word in name.upper() and (
                unknown or kind in (None, transducer(name, dial.unit, 0)[0])
            ):
                raise ConfigError(
                    f"Chart plotters would show the gauge {name!r} as {meaning}, "
                    f"because its name contains {word}. Rename it{', or give its unit' * unknown}."
                )


def _sentence(*fields: str) -> bytes:
    body = ",".join(fields).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(operator.xor, body))


def _angles(*pairs: tuple[str, float | None]) -> list[str]:
    return [
        f"A,{round(angle, 2) + 0:.2f},D,{name}"
        for name, angle in pairs
        if angle is not None and abs(angle) <= 360
    ]


def _gauge(name: str, reading: GaugeReading) -> list[str]:
    read = math.nan if reading.value is None else reading.value
    kind, value, letter = transducer(name, reading.unit, read)
    if not abs(value) < 1e15:
        return []
    number = np.format_float_positional(round(value, 9) + 0.0, 5, fractional=False, trim="-")
    return [f"{kind},{number},{letter},{name}"]


def _escaped(text: str) -> str:
    """A character that is reserved or not ASCII goes as ^ and its Latin-1 code."""
    latin = text.encode("latin-1", "replace").decode("latin-1")
    escaped = re.sub(rf"{_RESERVED.pattern}|[^ -}}]", lambda m: f"^{ord(m[0]):02X}", latin)
    return re.sub(r"\^.?$", "", escaped[:_TEXT_WIDTH])


class Nmea(Protocol):
    after_tear = b"\r\n"

    def __init__(self, names: Names) -> None:
        self._names = names
        self.attitude_bytes = 34 + len(names.roll + names.pitch)
        self.gauge_bytes = 23 + max(map(len, names.gauges.values()), default=0)
        self._unfinished = b""
        self._spoken: deque[bytes] = deque(maxlen=64)

    def messages(self, result: Result) -> list[Message]:
        names, kind, key = self._names, Kind.VALUE, result.type
        if isinstance(result, Attitude):
            kind = Kind.ATTITUDE
            fields = _angles((names.pitch, result.pitch_deg), (names.roll, result.roll_deg))
        elif isinstance(result, GaugeReading) and result.name in names.gauges:
            key, fields = f"gauge {result.name}", _gauge(names.gauges[result.name], result)
        elif isinstance(result, Drift) and result.source == names.output:
            fields = _angles(*zip(DRIFT_NAMES, (result.roll_deg, result.pitch_deg), strict=True))
        elif told := notice(result, _TEXT_WIDTH):
            text = _escaped(told[1].replace(",", ";"))
            say = partial(_sentence, "IITXT", "01", "01", _text_id(result), text)
            return [Message(Kind.NOTICE, told[0], say)]
        else:
            return []
        encode = partial(self._xdr, fields) if fields and result.status == OK else None
        return [Message(kind, key, encode, result.source)]

    def _xdr(self, fields: list[str]) -> bytes:
        text = _sentence("IIXDR", *fields)
        self._spoken.append(text)
        return text

    def receive(self, data: bytes, now_s: float) -> list[Reference]:
        """Attitude in XDR or PASHR sentences, other than our own come back."""
        *lines, unfinished = (self._unfinished + data).split(b"\n")
        self._unfinished = unfinished[-_LONGEST_HEARD:]
        references = []
        for line in lines:
            match = re.search(rb"\$([ -#%-)+-~]+)\*[0-9A-Fa-f]{2}", line[-_LONGEST_HEARD:])
            fields = match[1].decode().split(",") if match else []
            text = _sentence(*fields) if match else b""
            whole = match and text[-4:-2] == match[0][-2:].upper() and text not in self._spoken
            if whole and (angles := _heard(fields)) != (None, None):
                references.append(Reference(now_s, *angles))
        return references


def _text_id(result: Result) -> str:
    """As receivers commonly number them: an error, a warning, a notice."""
    if isinstance(result, Alarm):
        return "00" if result.active else "02"
    assert isinstance(result, Health)
    return "00" if result.fault else "02" if result.status == OK else "01"


def _heard(fields: list[str]) -> tuple[float | None, float | None]:
    """Roll and pitch."""
    texts: dict[str, str] = {}
    if fields[0] == "PASHR" and len(fields) > 5:
        texts = {"ROLL": fields[4], "PITCH": fields[5]}
    elif fields[0][2:] == "XDR":
        groups = zip(*(fields[n::4] for n in (1, 2, 3, 4)), strict=False)
        texts = {name.upper(): text for kind, text, unit, name in groups if kind + unit == "AD"}
    roll, pitch = texts.get("ROLL", ""), texts.get("PITCH") or texts.get("PTCH", "")
    roll_deg, pitch_deg = (
        float(text) if re.fullmatch(r"[-+]?\d+(\.\d*)?", text) else None for text in (roll, pitch)
    )
    return roll_deg, pitch_deg
