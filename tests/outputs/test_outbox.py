import numpy as np
import pytest

from helmsight.core.results import GaugeReading, SeaLine
from helmsight.outputs.outbox import Outbox

from support import transducers


def attitude(roll, **more):
    return SeaLine(roll_deg=roll, pitch_deg=-10.0, trusted=True, **more)


def sail(baud, fps, gauges):
    """Ten seconds on a fake clock. Each value is the time at which it was measured."""
    outbox, sent = Outbox(baud, 25), []
    for tick in range(10_000):
        now_s = tick / 1000
        if tick % (1000 // fps) == 0:
            outbox.put(attitude(now_s), now_s)
        for number in range(gauges) if tick % 200 == 0 else ():
            outbox.put(GaugeReading(name=f"g{number}", value=now_s), now_s)
        if text := outbox.take(now_s):
            sent.append((now_s, text, transducers(text)))
    return sent


@pytest.mark.parametrize("baud", [4800, 9600, 38400, 115200])
def test_the_line_is_never_overfilled_and_values_are_the_newest(baud):
    sent = sail(baud, 50, gauges=6)
    times, sizes = np.array([(now_s, len(text)) for now_s, text, _ in sent]).T
    assert (np.diff(times) >= sizes[:-1] * 10 / baud).all()
    for now_s, _, fields in sent:
        measured_s = fields.get("ROLL", next(iter(fields.values())))[1]
        assert now_s - measured_s < (0.03 if "ROLL" in fields else 0.201)


@pytest.mark.parametrize(
    ("baud", "fps", "least"), [(38400, 50, 24), (38400, 25, 24), (38400, 30, 24), (4800, 50, 8)]
)
def test_attitude_comes_first_up_to_its_rate_and_no_gauge_starves(baud, fps, least):
    names = [name for *_, fields in sail(baud, fps, gauges=6) for name in fields]
    assert least <= names.count("ROLL") / 10 <= 25.1
    assert min(names.count(f"g{number}") for number in range(6)) >= 5


def test_a_value_goes_once_and_never_when_stale():
    outbox = Outbox(38400, 25)
    outbox.put(attitude(1), 0)
    assert outbox.take(0) is not None
    assert outbox.take(0.1) is None
    outbox.put(attitude(2), 1)
    assert (outbox.take(1.6), outbox.due_s(), outbox.expired) == (None, None, 1)


def test_losing_the_line_withdraws_the_waiting_value():
    outbox = Outbox(38400, 25)
    outbox.put(attitude(1), 0)
    outbox.put(SeaLine(status="no_line"), 0.01)
    assert outbox.take(0.02) is None


def test_of_two_cameras_the_surer_leads_until_it_loses_the_line():
    outbox, rolls = Outbox(38400, 25), []
    bow, stern = (
        attitude(1, source="bow", roll_sd_deg=0.1),
        attitude(2, source="stern", roll_sd_deg=0.5),
    )
    for step, line in enumerate(
        [stern, bow, stern, bow, stern, SeaLine(source="bow", status="no_line"), stern]
    ):
        outbox.put(line, step / 10)
        text = outbox.take(step / 10)
        rolls.append(text and transducers(text)["ROLL"][1])
    assert rolls == [2, 1, None, 1, None, None, 2]
