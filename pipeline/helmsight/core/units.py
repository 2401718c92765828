"""The units that dials are marked in, and their spellings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """`factor` and `offset` take a value to the first unit of its quantity."""

    name: str
    quantity: str
    factor: float = 1.0
    offset: float = 0.0

    def to_base(self, value: float) -> float:
        return value * self.factor + self.offset

    def is_like(self, other: "Unit") -> bool:
        """Whether a dial marked in one may be said to be in the other."""
        return _PRINTED_AS.get(self.name, self.name) == _PRINTED_AS.get(other.name, other.name)


_PRINTED_AS = {"%RH": "%", "x100rpm": "rpm", "x1000rpm": "rpm"}


_SPELLINGS = {
    Unit("Pa", "pressure"): "pascal pascals",
    Unit("hPa", "pressure", 100): "",
    Unit("mbar", "pressure", 100): "",
    Unit("kPa", "pressure", 1e3): "kPaG",
    Unit("MPa", "pressure", 1e6): "MPaG",
    Unit("bar", "pressure", 1e5): "barg",
    Unit("psi", "pressure", 6894.757): "psig lb/in2 lbf/in2 lbs/in2",
    Unit("kg/cm2", "pressure", 98066.5): "kgf/cm2 kp/cm2",
    Unit("atm", "pressure", 101325): "",
    Unit("inHg", "pressure", 3386.389): "",
    Unit("cmHg", "pressure", 1333.224): "",
    Unit("mmHg", "pressure", 133.3224): "",
    Unit("mmH2O", "pressure", 9.80665): "",
    Unit("inH2O", "pressure", 249.0889): "",
    Unit("C", "temperature"): "°C degC ℃ celsius",
    Unit("F", "temperature", 5 / 9, -160 / 9): "°F degF ℉ fahrenheit",
    Unit("K", "temperature", 1, -273.15): "",
    Unit("rpm", "rotation"): "1/min r/min U/min min-1",
    Unit("x100rpm", "rotation", 100): "",
    Unit("x1000rpm", "rotation", 1000): "",
    Unit("V", "voltage"): "volt volts",
    Unit("mV", "voltage", 1e-3): "millivolts",
    Unit("kV", "voltage", 1e3): "kilovolts",
    Unit("A", "current"): "amp amps ampere amperes",
    Unit("mA", "current", 1e-3): "milliamps milliamperes",
    Unit("uA", "current", 1e-6): "µA microamps microamperes",
    Unit("kA", "current", 1e3): "kiloamps kiloamperes",
    Unit("Hz", "frequency"): "",
    Unit("deg", "angle"): "°",
    Unit("%", "share"): "percent",
    Unit("%RH", "humidity"): "RH% RH",
    Unit("W", "power"): "",
    Unit("kW", "power", 1e3): "",
    Unit("m/s", "speed"): "",
    Unit("km/h", "speed", 1 / 3.6): "kmh kph",
    Unit("mph", "speed", 0.44704): "",
    Unit("knots", "speed", 1852 / 3600): "kts",
    Unit("kg", "mass"): "",
    Unit("lb", "mass", 0.45359237): "lbs",
    Unit("l/min", "flow"): "",
    Unit("m3/h", "flow", 1000 / 60): "",
}
UNITS = tuple(_SPELLINGS)


def _plain(text: str) -> str:
    return text.lower().translate(str.maketrans("²³º\u00d7", "23°x", " ."))


_BY_SPELLING = {
    _plain(spelling): unit
    for unit, others in _SPELLINGS.items()
    for spelling in (unit.name, *others.split())
}


def parse_unit(text: str | None) -> Unit | None:
    """The unit that a text spells, in any letter case; None if it is not a known one."""
    return _BY_SPELLING.get(_plain(text or ""))
