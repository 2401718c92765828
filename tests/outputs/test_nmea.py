import numpy as np
import pynmea2
import pytest

from helmsight.core.errors import ConfigError
from helmsight.core.records.attitude import Attitude, Drift
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.records.notices import Health
from helmsight.core.status import Status
from helmsight.outputs.wire.nmea import MAX_NAME, NmeaSettings

from support import offering, transducers


def speaker(*gauges, **channel):
    return NmeaSettings(port="/dev/null").speaker(offering(*gauges, **channel))


def sentence(result):
    name = getattr(result, "name", None)
    messages = speaker(*filter(None, [name]), unit=getattr(result, "unit", None)).messages(result)
    return next((message.encode() for message in messages if message.encode), None)


def test_the_attitude_sentence():
    line = Attitude(roll_deg=3.5, pitch_deg=-1.25)
    assert sentence(line) == b"$IIXDR,A,-1.25,D,PTCH,A,3.50,D,ROLL*71\r\n"


def test_a_sensors_drift_goes_back_to_its_own_port():
    found = transducers(sentence(Drift(source="bridge", roll_deg=1.5, pitch_deg=-0.25)))
    assert found == {"DRIFT_R": ("A", 1.5, "D"), "DRIFT_P": ("A", -0.25, "D")}


def test_unknown_pitch_is_left_out():
    assert transducers(sentence(Attitude(roll_deg=-0.001))) == {"ROLL": ("A", 0, "D")}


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
        ("%", 64, ("G", 64, "P")),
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
        Attitude(status=Status.NO_LINE),
        Attitude(status=Status.CAMERAS_DISAGREE, roll_deg=1.0, pitch_deg=1.0),
        Drift(source="another port", roll_deg=1.0),
        Attitude(roll_deg=float("nan")),
        GaugeReading(name="oil", status=Status.OVER_RANGE),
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
        speaker(name, unit=unit)


@pytest.mark.parametrize("name", ["EngineOil#0", "starting air", "FreshWater"])
def test_a_pressure_may_be_named_for_air_or_water(name):
    speaker(name, unit="bar")
    assert name in transducers(sentence(GaugeReading(name=name, value=1, unit="bar")))


def test_a_unit_read_off_the_dial_might_be_a_temperature():
    with pytest.raises(ConfigError, match="give its unit"):
        speaker("FreshWater", any_unit=True)


def test_no_name_can_break_a_text_sentence():
    rng = np.random.default_rng(0)
    for _ in range(300):
        subject = "".join(rng.choice(list("ab $*,!\\^~\r\né船"), rng.integers(1, 120)))
        line = sentence(Health(subject=subject, status=Status.LOST, fault=True))
        assert (len(line) <= 82, line.count(b"\n"), line.count(b"$")) == (True, 1, 1)
        assert len(pynmea2.parse(line.decode("ascii"), check=True).data) == 4


@pytest.mark.parametrize(
    ("line", "angles"),
    [
        (b"$IIXDR,A,-1.25,D,PTCH,A,3.50,D,ROLL*71", [(3.5, -1.25)]),
        (b"$PASHR,123456.789,,T,3.53,-1.28,,0.100,0.100,,0,0*1C", [(3.53, -1.28)]),
        (b"$IIXDR,A,-1.25,D,PTCH,A,9.50,D,ROLL*71", []),
        (b"$IIXDR,P,1.013,B,Baro,H,64,P,Air*0F", []),
    ],
)
def test_a_sensors_attitude_is_heard_through_noise_and_in_pieces(line, angles):
    nmea, data = speaker(), np.random.default_rng(0).bytes(3000) + line + b"\r\n"
    heard = [x for start in range(0, len(data), 7) for x in nmea.receive(data[start:][:7], 0)]
    assert [(sample.roll_deg, sample.pitch_deg) for sample in heard] == angles


def test_our_own_sentence_coming_back_is_no_sensor():
    nmea = speaker()
    assert not nmea.receive(nmea.messages(Attitude(roll_deg=1.0))[0].encode(), 0)
