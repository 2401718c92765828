import numpy as np
import pytest

from helmsight.core.errors import ConfigError
from helmsight.core.results import GaugeReading, SeaLine
from helmsight.outputs.nmea import MAX_NAME, check_gauge_name, sentence

from support import transducers


def test_the_attitude_sentence():
    line = SeaLine(roll_deg=3.5, pitch_deg=-1.25, trusted=True)
    assert sentence(line) == b"$IIXDR,A,-1.25,D,PTCH,A,3.50,D,ROLL*71\r\n"


def test_unknown_pitch_is_left_out():
    assert transducers(sentence(SeaLine(roll_deg=-0.001, trusted=True))) == {"ROLL": ("A", 0, "D")}


@pytest.mark.parametrize(
    ("unit", "value", "expected"),
    [
        ("bar", 3.5, ("P", 350000, "P")),
        ("PSI", 10, ("P", 68948, "P")),
        ("kg/cm²", 1, ("P", 98066, "P")),
        ("°C", 82, ("C", 82, "C")),
        ("° F", 212, ("C", 100, "C")),
        ("x1000 rpm", 1.8, ("T", 1800, "R")),
        ("kV", 10.5, ("U", 10500, "V")),
        ("mA", 4, ("I", 0.004, "A")),
        ("%RH", 64, ("H", 64, "P")),
        ("%", 64, ("G", 64, "")),
        (None, -7, ("G", -7, "")),
    ],
)
def test_each_unit_has_its_type(unit, value, expected):
    assert transducers(sentence(GaugeReading(name="g", value=value, unit=unit))) == {"g": expected}


def test_any_value_with_the_longest_name_survives_an_independent_parser():
    rng = np.random.default_rng(0)
    for value in rng.choice([-1, 1], 500) * 10 ** rng.uniform(-4, 14, 500):
        ((_, decoded, _),) = transducers(
            sentence(GaugeReading(name="n" * MAX_NAME, value=value))
        ).values()
        assert decoded == pytest.approx(value, rel=1e-4)


@pytest.mark.parametrize(
    "result",
    [
        SeaLine(status="no_line"),
        SeaLine(kind="shore", roll_deg=1, pitch_deg=1),
        SeaLine(roll_deg=float("nan"), trusted=True),
        GaugeReading(name="oil", status="over_range"),
        GaugeReading(name="oil", value=float("inf")),
        GaugeReading(value=3),
    ],
)
def test_what_stays_off_the_wire(result):
    assert sentence(result) is None


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[("ROLL_SD", "deg"), ("prop_pitch", None), ("CoolingWater", "C"), ("ChargeAir", "°F")],
        *[("baro", "bar"), ("a,b", "V"), ("a*b", "V"), ("öl", "V"), ("a\n", "V"), ("n" * 33, "V")],
    ],
)
def test_names_that_would_mislead_or_break_a_sentence_are_refused(name, unit):
    with pytest.raises(ConfigError):
        check_gauge_name(name, unit)


@pytest.mark.parametrize("name", ["EngineOil#0", "starting air", "FreshWater"])
def test_a_pressure_may_be_named_for_air_or_water(name):
    check_gauge_name(name, "bar")
    assert name in transducers(sentence(GaugeReading(name=name, value=1, unit="bar")))
