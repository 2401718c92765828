import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common

from helmsight.core.records.attitude import Attitude
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.records.notices import Alarm, Health
from helmsight.core.status import Status
from helmsight.outputs.wire.mavlink_settings import MavlinkSettings

from support import offering

LEVEL = Attitude(roll_deg=10.0, pitch_deg=-2.0, roll_rate_deg_s=3.0)


def mavlink(**options):
    settings = MavlinkSettings(port="/dev/null", names={"EngineOil#0": "OIL"}, **options)
    return settings.speaker(offering("EngineOil#0"))


def decoded(messages):
    data = b"".join(message.encode() for message in messages if message.encode)
    assert data[:1] in (b"", b"\xfd")  # MAVLink 2
    return common.MAVLink(None).parse_buffer(data) or []


def kinds(messages):
    return [message.get_type() for message in decoded(messages)]


def packet(system, component, kind, *fields):
    link = common.MAVLink(None, system, component)
    return getattr(link, f"{kind}_encode")(*fields).pack(link)


def command(number, first, second=0, component=191):
    return packet(255, 190, "command_long", 1, component, number, 0, first, second, 0, 0, 0, 0, 0)


def test_heartbeats_come_once_a_second_from_an_onboard_computer():
    link = mavlink()
    beats = decoded([message for tick in range(40) for message in link.due(tick / 4)])
    assert len(beats) in (10, 11)
    assert {(b.type, b.autopilot, b.get_srcComponent()) for b in beats} == {(18, 8, 191)}
    assert [beat.get_seq() for beat in beats] == list(range(len(beats)))


def test_heartbeats_stop_if_a_ground_station_has_our_system_id():
    link = mavlink()
    link.receive(packet(1, 190, "heartbeat", common.MAV_TYPE_GCS, 8, 0, 0, 4), 0)
    assert (link.due(1), "system_id" in link.fault) == ([], True)


def test_attitude_goes_out_only_on_request():
    link = mavlink()
    assert kinds(link.messages(LEVEL)) == ["NAMED_VALUE_FLOAT"] * 2
    link.receive(command(common.MAV_CMD_REQUEST_MESSAGE, 30), 0)
    assert decoded(link.due(0))[0].result == common.MAV_RESULT_ACCEPTED
    attitude = decoded(link.messages(LEVEL))[0]
    assert np.degrees([attitude.roll, attitude.pitch, attitude.rollspeed]) == pytest.approx(
        (10, -2, 3)
    )
    assert math.isnan(attitude.yaw)
    assert "ATTITUDE" not in kinds(link.messages(LEVEL))
    for interval_us, sent in ((0, True), (-1, False)):
        link.receive(command(common.MAV_CMD_SET_MESSAGE_INTERVAL, 30, interval_us), 0)
        assert ("ATTITUDE" in kinds(link.messages(LEVEL))) == sent
    assert "ATTITUDE" in kinds(mavlink(send_attitude=True).messages(LEVEL))


def test_a_command_for_the_autopilot_is_not_answered():
    link = mavlink()
    link.receive(command(common.MAV_CMD_REQUEST_MESSAGE, 30, component=1), 0)
    assert kinds(link.due(0)) == ["HEARTBEAT"]


def test_a_silent_autopilot_is_asked_for_its_attitude():
    link = mavlink()
    link.receive(packet(1, 1, "heartbeat", 11, 3, 0, 0, 4), 0)
    asking = decoded(link.due(0))[-1]
    assert (asking.command, asking.param1, asking.target_component) == (511, 30, 1)


def test_only_our_autopilots_attitude_is_heard_and_it_is_timed_by_its_own_clock():
    link, rng, heard = mavlink(), np.random.default_rng(0), []
    for tick in range(100):
        data = rng.bytes(3).replace(b"\xfd", b"").replace(b"\xfe", b"")
        for system, component in ((1, 1), (2, 1), (1, 154)):
            data += packet(system, component, "attitude", 5000 + 100 * tick, 0.1, 0, 0, 0, 0, 0)
        heard += link.receive(data, 70 + tick / 10 + rng.uniform(0, 0.09))
    assert len(heard) == 100
    assert [x.clock_s for x in heard[50:]] == pytest.approx(75 + np.arange(50) / 10, abs=0.01)


def test_only_named_gauges_with_a_value_are_sent():
    link = mavlink()
    (value,) = decoded(link.messages(GaugeReading(name="EngineOil#0", value=3.5)))
    assert (value.name, value.value) == ("OIL", 3.5)
    assert not decoded(link.messages(GaugeReading(dial=1, value=3.5)))
    assert not decoded(link.messages(GaugeReading(name="EngineOil#0", status=Status.GLARE)))


def test_news_survives_a_long_or_foreign_name():
    (lost,) = decoded(mavlink().messages(Health(subject="é" * 90, status=Status.LOST, fault=True)))
    assert (lost.text[-6:], lost.severity) == (": lost", common.MAV_SEVERITY_ERROR)
    (alarm,) = decoded(mavlink().messages(Alarm(name="oil", alarm="low", active=True, value=0.5)))
    assert (alarm.text, alarm.severity) == ("oil: low alarm, 0.5", common.MAV_SEVERITY_CRITICAL)
