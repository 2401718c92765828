"""`helmsight run`, from GStreamer to its outputs."""

import json
import math
import socket
import time

import numpy as np
import pynmea2
import pytest
from pymavlink.dialects.v20 import common
from pynmeagps import NMEAReader

from helmsight.rendering.voyage import HFOV_DEG

from rig import Cable, Running, grainy, until
from support import transducers, write_video

pytest.importorskip("gi")

LOST = '[cameras.lost]\nsource = "file:///no/such/missing.mp4"\ntasks = ["sealine"]\n'


def values(cable, name):
    lines = [line for _, line in cable.lines if line.startswith(b"$IIXDR")]
    return [fields[name][1] for fields in map(transducers, lines) if name in fields]


def texts(cable):
    return [
        pynmea2.parse(line.decode(), check=True).text for _, line in cable.lines if b"TXT" in line
    ]


def udp_listener():
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.bind(("127.0.0.1", 0))
    listener.settimeout(20)
    return listener


def test_values_and_news_reach_the_port_while_a_camera_is_missing(
    bow, panel, bridge, cable, tmp_path
):
    with Running(tmp_path, f"{bow}{LOST}{panel}\nhigh = 4\n{bridge}") as service:
        until(lambda: len(values(cable, "ROLL")) > 40 and len(values(cable, "oil")) > 3)
        until(lambda: sum(text.startswith("WATCHDOG=1") for _, text in service.notices) > 2)
        service.stop()
    for name, expected, tolerance in (("ROLL", 6, 0.15), ("PTCH", -3, 0.15), ("oil", 5e5, 1e4)):
        assert np.abs(np.subtract(values(cable, name), expected)).max() < tolerance
    messages = [NMEAReader.parse(line) for _, line in cable.lines]
    assert {message.msgID for message in messages} == {"XDR", "TXT"}
    assert {name for _, x in cable.lines if b"XDR" in x for name in transducers(x)} == {
        *("ROLL", "PTCH", "oil")
    }
    assert "camera lost: lost" in texts(cable)
    assert any(text.startswith("oil: high alarm") for text in texts(cable))
    assert service.log.count("missing.mp4") == 1
    assert "assumed level" in service.log
    assert [service.notices[0][1], service.notices[-1][1]] == ["READY=1", "STOPPING=1"]


def test_fog_and_a_repeating_picture_are_told_apart(sea_photo, bridge, cable, tmp_path):
    fog = write_video(tmp_path / "fog.mp4", grainy(np.full((360, 640, 3), 190, np.uint8)), 25)
    config = f"""{bridge}
        [cameras.bow]
        source = "file://{fog}"
        tasks = ["sealine"]
        [cameras.stern]
        source = "gst: filesrc location={sea_photo} ! jpegdec ! imagefreeze"
        tasks = ["sealine"]
    """
    with Running(tmp_path, config):
        until(lambda: {"attitude: no line", "camera stern: frozen"} <= set(texts(cable)))
        until(lambda: texts(cable).count("camera stern: frozen") > 1)
    assert len(values(cable, "ROLL")) <= 1


def test_a_still_panel_is_only_reported(panel, bridge, cable, tmp_path):
    still = panel.replace('"file://', '"gst: filesrc location=').replace(
        '.mp4"', '.mp4 ! decodebin ! imagefreeze"'
    )
    with Running(tmp_path, still + bridge) as service:
        until(lambda: "camera panel: unchanging" in texts(cable))
        now_s = time.monotonic()
        until(lambda: cable.times(b"oil", now_s))
        assert service.get("healthz")[0] == 200


def test_two_cameras_give_one_attitude(bow, voyage, bridge, cable, tmp_path):
    clip = write_video(tmp_path / "b.mp4", grainy(voyage.view(7, -3), 25), 25)
    second = f'[cameras.b]\nsource = "file://{clip}"\nhfov_deg = {HFOV_DEG}\ntasks = ["sealine"]\n'
    start_s = time.monotonic()
    with Running(tmp_path, bow + second + bridge):
        until(lambda: len(values(cable, "ROLL")) > 75)
    assert 6.2 < np.median(values(cable, "ROLL")[25:]) < 6.8
    # Both cameras together make 50 a second. A busy machine can only lower the count.
    assert len(cable.times(b"ROLL")) < 27 * (time.monotonic() - start_s)


def test_a_slow_line_is_announced_and_not_overfilled(bow, panel, tmp_path):
    with (
        Cable(tmp_path / "tty", 10**6) as cable,
        Running(
            tmp_path, f'{bow}{panel}[outputs.a]\nport = "{cable.path}"\nbaud = 4800'
        ) as service,
    ):
        until(lambda: len(values(cable, "ROLL")) >= 30 and values(cable, "oil"))
    assert "attitude at about 9 Hz of the 25 asked for" in service.log
    first_s, last_s = cable.lines[0][0], cable.lines[-1][0]
    assert sum(len(line) for _, line in cable.lines[:-1]) < 480 * (last_s - first_s + 0.1)


def test_pixels_that_are_not_square_give_the_same_attitude(bow, bridge, cable, tmp_path):
    squeeze = "decodebin ! videoscale ! video/x-raw,width=480,height=360,pixel-aspect-ratio=4/3"
    squeezed = bow.replace("file://", "gst: filesrc location=").replace(".mp4", f".mp4 ! {squeeze}")
    with Running(tmp_path, squeezed + bridge):
        until(lambda: values(cable, "ROLL"))
    assert (values(cable, "ROLL")[0], values(cable, "PTCH")[0]) == pytest.approx((6, -3), abs=0.15)


def test_three_protocols_at_once_and_an_autopilot_that_has_drifted(
    bow, panel, bridge, cable, tmp_path
):
    with udp_listener() as autopilot, udp_listener() as ashore:
        config = f"""{bow}{panel}{bridge}names = {{ roll = "HEEL" }}
            [outputs.fc]
            protocol = "mavlink"
            port = "udp://127.0.0.1:{autopilot.getsockname()[1]}"
            system_id = 7
            [outputs.log]
            protocol = "json"
            port = "udp://127.0.0.1:{ashore.getsockname()[1]}"
        """
        link, heard = common.MAVLink(None, 7, 1), []
        with Running(tmp_path, config):
            deadline = time.monotonic() + 30
            while not any(m.get_type() == "STATUSTEXT" and "drift" in m.text for m in heard):
                assert time.monotonic() < deadline
                data, sender = autopilot.recvfrom(4096)
                heard += link.parse_buffer(data)
                boot_ms, angles = int(1000 * time.monotonic()) % 2**31, map(math.radians, (9, -3))
                autopilot.sendto(
                    link.attitude_encode(boot_ms, *angles, 0, 0, 0, 0).pack(link), sender
                )
            until(lambda: any(text.startswith("fc: drift alarm") for text in texts(cable)))
        records = [json.loads(ashore.recv(4096)) for _ in range(60)]
    assert {(m.get_srcSystem(), m.get_srcComponent()) for m in heard} == {(7, 191)}
    assert {m.get_type() for m in heard} == {"HEARTBEAT", "NAMED_VALUE_FLOAT", "STATUSTEXT"}
    named = {m.name: m.value for m in heard if m.get_type() == "NAMED_VALUE_FLOAT"}
    expected = {"ROLL": 6, "PITCH": -3, "oil": 5, "DRIFT_R": 3, "DRIFT_P": 0}
    assert named == pytest.approx(expected, abs=0.15)
    assert {"sealine", "gauge"} <= {record["type"] for record in records}
    assert values(cable, "HEEL")


def test_an_nmea_sensor_on_the_same_cable_is_cross_checked(bow, bridge, cable, tmp_path):
    sentence = pynmea2.XDR("YX", "XDR", ("A", "-2.5", "D", "PITCH", "A", "6.0", "D", "ROLL"))

    def speak():
        cable.say(f"{sentence}\r\n".encode())
        return values(cable, "DRIFT_P")

    with Running(tmp_path, bow + bridge):
        assert until(speak)[0] == pytest.approx(0.5, abs=0.15)
    assert not any("drift" in text for text in texts(cable))
