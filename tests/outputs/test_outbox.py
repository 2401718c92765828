import numpy as np
import pytest

from helmsight.core.clock import Moment
from helmsight.core.records.attitude import Attitude
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.outputs.wire.nmea import NmeaSettings
from helmsight.outputs.wire.outbox import Message, Outbox, Rates

from support import offering, transducers

NMEA = NmeaSettings(port="/dev/null").speaker(offering(*(f"g{n}" for n in range(6))))


def outbox(baud=38400):
    return Outbox(Rates.of(baud, 25, NMEA.attitude_bytes))


def put(box, result, now_s):
    for message in NMEA.messages(result):
        box.put(message, Moment(now_s, now_s))


def attitude(roll):
    return Attitude(roll_deg=roll, pitch_deg=-10.0)


def sail(baud, fps):
    """Ten seconds on a fake clock. Each value is the time at which it was measured."""
    box, sent = outbox(baud), []
    for tick in range(10_000):
        now_s = tick / 1000
        if tick % (1000 // fps) == 0:
            put(box, attitude(now_s), now_s)
        for number in range(6) if tick % 200 == 0 else ():
            put(box, GaugeReading(name=f"g{number}", value=now_s), now_s)
        if taken := box.take(now_s):
            sent.append((now_s, taken[0], transducers(taken[0])))
    return sent


@pytest.mark.parametrize("baud", [4800, 9600, 38400, 115200])
def test_the_line_is_never_overfilled_and_values_are_the_newest(baud):
    sent = sail(baud, 50)
    times, sizes = np.array([(now_s, len(text)) for now_s, text, _ in sent]).T
    assert (np.diff(times) >= sizes[:-1] * 10 / baud).all()
    for now_s, _, fields in sent:
        measured_s = fields.get("ROLL", next(iter(fields.values())))[1]
        assert now_s - measured_s < (0.03 if "ROLL" in fields else 0.201)


@pytest.mark.parametrize(("baud", "fps"), [(38400, 50), (38400, 25), (38400, 30), (4800, 50)])
def test_the_rates_are_those_announced_and_no_gauge_starves(baud, fps):
    names = [name for *_, fields in sail(baud, fps) for name in fields]
    attitude_hz, _ = Rates.of(baud, 25, NMEA.attitude_bytes).achieved(30 * NMEA.value_bytes)
    assert names.count("ROLL") / 10 == pytest.approx(attitude_hz, abs=1)
    assert min(names.count(f"g{number}") for number in range(6)) >= 5


def test_a_value_goes_once_and_never_when_stale():
    box = outbox()
    put(box, attitude(1), 0)
    assert box.take(0) is not None
    assert box.take(0.1) is None
    put(box, attitude(2), 1)
    assert (box.take(1.6), box.due_s(), box.expired) == (None, None, 1)


def test_losing_the_line_or_the_camera_withdraws_the_waiting_value():
    box = outbox()
    put(box, attitude(1), 0)
    put(box, GaugeReading(name="g0", source="panel", value=1.0), 0)
    put(box, Attitude(status=Status.NO_LINE), 0.01)
    box.withdraw("panel")
    assert box.take(0.02) is None


@pytest.mark.parametrize("seed", range(8))
def test_whatever_is_put_only_the_newest_goes_once_fresh_and_at_the_lines_pace(seed):
    rng, baud = np.random.default_rng(seed), 4800
    box, newest, gone, free_s, now_s = Outbox(Rates.of(baud, 1e6, 40)), {}, set(), 0, 0
    for number in range(1500):
        now_s += rng.exponential(0.02) + 1e-5
        key, text = rng.integers(6), b"%d" % number + b" " * rng.integers(80)
        encode = None if rng.random() < 0.1 else lambda text=text: text
        newest[key] = encode and text
        age_s = rng.uniform(0, 0.6)
        box.put(Message(key, encode, 0.5, urgent=key < 2), Moment(now_s - age_s, now_s))
        if taken := box.take(now_s):
            text, message, moment = taken
            assert text == newest[message.key]
            assert text not in gone
            assert now_s - moment.captured_s <= 0.5
            assert now_s >= free_s
            gone.add(text)
            free_s = now_s + 10 * len(text) / baud
    assert len(gone) > 100
