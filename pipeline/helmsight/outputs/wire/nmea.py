"""NMEA 0183: `$IIXDR,type,value,unit,name,...*checksum` for values, and TXT for words."""

import operator
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

import numpy as np

from helmsight.core.errors import ConfigError
from helmsight.core.records.attitude import AXES
from helmsight.core.records.base import Channel, Level, Measurement, Notice
from helmsight.core.samples import AttitudeSample, Sample
from helmsight.core.units import parse_unit
from helmsight.outputs.output import OutputContext
from helmsight.outputs.wire.protocol import Named, NamingProtocol
from helmsight.outputs.wire.settings import NamingSettings

MAX_NAME = 32
"""Leaves room for any value within a sentence's 82 characters."""

_MOST_ATTITUDE_NAMES = 44
_TEXT_WIDTH, _FIELDS_WIDTH = 61, 70  # What a sentence's 82 characters leave for each.
_LONGEST_HEARD = 256
_RESERVED = re.compile(r"[$*,!\\^]")

# As receivers commonly number them: an error, a warning, a notice.
_TEXT_IDS = {Level.ALARM: "00", Level.FAULT: "00", Level.WARNING: "01", Level.CLEARED: "02"}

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


class NmeaSettings(NamingSettings):
    attitude_names = {"pitch": "PTCH", "roll": "ROLL"}

    def speaker(self, context: OutputContext) -> "Nmea":
        names = self.channel_names(context)
        _check_names(names)
        for channel in context.channels:
            if channel.id not in AXES:
                _check_not_misleading(names[channel.id], channel)
        return Nmea(names)


def _check_names(names: Mapping[str, str]) -> None:
    for name in names.values():
        if (
            not re.fullmatch(rf"[ -}}]{{1,{MAX_NAME}}}", name)
            or name.isspace()
            or _RESERVED.search(name)
        ):
            raise ConfigError(
                f"The name {name!r} cannot go in an NMEA sentence. "
                f"Use up to {MAX_NAME} ASCII characters, without $ * , ! \\ ^ ~."
            )
    if len(names["roll"] + names["pitch"]) > _MOST_ATTITUDE_NAMES:
        raise ConfigError(f"The names of roll and pitch pass {_MOST_ATTITUDE_NAMES} characters.")


def _check_not_misleading(name: str, channel: Channel) -> None:
    own_kind = transducer(name, channel.unit, 0)[0]
    for word, (kind, meaning) in _TAKEN.items():
        if word in name.upper() and (channel.any_unit or kind in (None, own_kind)):
            remedy = "Rename it, or give its unit." if channel.any_unit else "Rename it."
            raise ConfigError(
                f"Chart plotters would show the gauge {name!r} as {meaning}, "
                f"because its name contains {word}. {remedy}"
            )


def _sentence(*fields: str) -> bytes:
    body = ",".join(fields).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(operator.xor, body))


def _group(name: str, value: float, measurement: Measurement) -> str:
    """One value's four fields."""
    kind, value, letter = transducer(name, measurement.unit, value)
    # Adding zero takes the sign off a value that was rounded to nothing.
    if (decimals := measurement.decimals) is not None:
        number = f"{round(value, decimals) + 0.0:.{decimals}f}"
    else:
        number = np.format_float_positional(round(value, 9) + 0.0, 5, fractional=False, trim="-")
    return f"{kind},{number},{letter},{name}"


def _escaped(text: str) -> str:
    """A character that is reserved or not ASCII goes as ^ and its Latin-1 code."""
    latin = text.encode("latin-1", "replace").decode("latin-1")
    escaped = re.sub(rf"{_RESERVED.pattern}|[^ -}}]", lambda m: f"^{ord(m[0]):02X}", latin)
    return re.sub(r"\^.?$", "", escaped[:_TEXT_WIDTH])


class Nmea(NamingProtocol):
    after_tear = b"\r\n"
    largest = 1e15

    def __init__(self, names: Mapping[str, str]) -> None:
        super().__init__(names)
        self.attitude_bytes = 34 + len(names["roll"] + names["pitch"])
        self.value_bytes = 23 + max(
            (len(x) for key, x in names.items() if key not in AXES), default=0
        )
        self._unfinished = b""
        self._spoken: deque[bytes] = deque(maxlen=64)

    def announce(self, notice: Notice) -> Callable[[], bytes]:
        text = _escaped(notice.line(_TEXT_WIDTH).replace(",", ";"))
        return partial(_sentence, "IITXT", "01", "01", _TEXT_IDS[notice.level], text)

    def encode_values(self, values: Sequence[Named]) -> bytes:
        """In as few sentences as will hold them."""
        bodies: list[str] = []
        for group in (_group(*value) for value in values):
            if bodies and len(bodies[-1]) + len(group) < _FIELDS_WIDTH:
                bodies[-1] += f",{group}"
            else:
                bodies.append(group)
        sentences = [_sentence("IIXDR", body) for body in bodies]
        self._spoken.extend(sentences)
        return b"".join(sentences)

    def receive(self, data: bytes, now_s: float) -> list[Sample]:
        """Attitude in XDR or PASHR sentences, other than our own come back."""
        *lines, unfinished = (self._unfinished + data).split(b"\n")
        self._unfinished = unfinished[-_LONGEST_HEARD:]
        samples: list[Sample] = []
        for line in lines:
            match = re.search(rb"\$([ -#%-)+-~]+)\*[0-9A-Fa-f]{2}", line[-_LONGEST_HEARD:])
            fields = match[1].decode().split(",") if match else []
            text = _sentence(*fields) if match else b""
            whole = match and text[-4:-2] == match[0][-2:].upper() and text not in self._spoken
            if whole and (angles := _heard(fields)) != (None, None):
                samples.append(
                    AttitudeSample(clock_s=now_s, roll_deg=angles[0], pitch_deg=angles[1])
                )
        return samples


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
