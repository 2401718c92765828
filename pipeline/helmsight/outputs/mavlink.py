"""MAVLink 2, as an onboard computer of the vehicle.

It sends no pose, odometry, attitude target or battery message: an autopilot would act on those.
"""

import math
import re
from functools import partial
from typing import Any

from pymavlink.dialects.v20 import common

from helmsight.core.clock import Pacer, monotonic_s
from helmsight.core.results import OK, Alarm, Attitude, Drift, GaugeReading, Health, Result
from helmsight.outputs.outbox import Kind, Message
from helmsight.outputs.protocol import DRIFT_NAMES, Names, Protocol, Reference, notice

_COMPONENT = common.MAV_COMP_ID_ONBOARD_COMPUTER
_ATTITUDE = common.MAVLINK_MSG_ID_ATTITUDE
_TEXT_WIDTH = 50
_ASK_S, _ASKED_INTERVAL_US = 5.0, 50_000
_CLOCK_DRIFT = 2e-4
_REBOOT_S = 2.0  # A step in the autopilot's clock beyond this is not a delay on the link.


class Mavlink(Protocol):
    attitude_bytes, gauge_bytes = 60, 30

    def __init__(self, names: Names, system_id: int, *, attitude: bool, listen: bool) -> None:
        self._names, self._system, self._listen = names, system_id, listen
        self._link = common.MAVLink(None, system_id, _COMPONENT)
        self._link.robust_parsing = True
        self._started_s = monotonic_s()
        self._attitude_period_s = 0.0 if attitude else None
        self._attitude_once = False
        self._attitude_pacer, self._heartbeats, self._asking = Pacer(), Pacer(), Pacer()
        self._reply: Any = None
        self._faults: set[str] = set()
        self._autopilot_s = self._reference_s = -math.inf
        self._boot_s = math.inf
        self.attitude_bytes += 40 * attitude

    def _encode(self, *messages: Any) -> bytes:
        packets = []
        for message in messages:
            packets.append(message.pack(self._link))
            self._link.seq = (self._link.seq + 1) % 256
        return b"".join(packets)

    def _boot_ms(self) -> int:
        return int(1000 * (monotonic_s() - self._started_s)) % 2**32

    def _values(self, *pairs: tuple[str, float | None]) -> list[Any]:
        return [
            self._link.named_value_float_encode(self._boot_ms(), name.encode(), value)
            for name, value in pairs
            if value is not None and abs(value) < 1e30
        ]

    def messages(self, result: Result) -> list[Message]:
        names, kind, key = self._names, Kind.VALUE, result.type
        if isinstance(result, Attitude):
            kind = Kind.ATTITUDE
            parts = self._values((names.roll, result.roll_deg), (names.pitch, result.pitch_deg))
            if parts and result.status == OK:
                return [Message(kind, key, partial(self._encode_attitude, parts, result))]
        elif isinstance(result, GaugeReading) and result.name in names.gauges:
            key = f"gauge {result.name}"
            parts = self._values((names.gauges[result.name], result.value))
        elif isinstance(result, Drift) and result.source == names.output:
            parts = self._values(
                *zip(DRIFT_NAMES, (result.roll_deg, result.pitch_deg), strict=True)
            )
        elif told := notice(result, _TEXT_WIDTH):
            text = re.sub(r"[^ -~]", "?", told[1]).encode()
            part = self._link.statustext_encode(self._severity(result), text)
            return [Message(Kind.NOTICE, told[0], partial(self._encode, part))]
        else:
            return []
        encode = partial(self._encode, *parts) if parts and result.status == OK else None
        return [Message(kind, key, encode, result.source)]

    def _severity(self, result: Result) -> int:
        if isinstance(result, Health):
            (self._faults.add if result.fault else self._faults.discard)(result.subject)
        if isinstance(result, Alarm) and result.active:
            return int(common.MAV_SEVERITY_CRITICAL)
        if isinstance(result, Health) and result.status != OK:
            return int(common.MAV_SEVERITY_ERROR if result.fault else common.MAV_SEVERITY_WARNING)
        return int(common.MAV_SEVERITY_INFO)

    def _encode_attitude(self, values: list[Any], attitude: Attitude) -> bytes:
        period_s = self._attitude_period_s
        wanted = period_s is not None and self._attitude_pacer.admits(monotonic_s(), period_s)
        if not (wanted or self._attitude_once):
            return self._encode(*values)
        self._attitude_once = False
        angles = attitude.roll_deg, attitude.pitch_deg, None
        rates = attitude.roll_rate_deg_s, attitude.pitch_rate_deg_s, None
        fields = [math.nan if x is None else math.radians(x) for x in (*angles, *rates)]
        return self._encode(self._link.attitude_encode(self._boot_ms(), *fields), *values)

    def due(self, now_s: float) -> list[Message]:
        parts, self._reply = [self._reply] if self._reply else [], None
        if self.fault is None and self._heartbeats.admits(now_s, 1.0):
            state = common.MAV_STATE_CRITICAL if self._faults else common.MAV_STATE_ACTIVE
            kind, autopilot = common.MAV_TYPE_ONBOARD_CONTROLLER, common.MAV_AUTOPILOT_INVALID
            parts.append(self._link.heartbeat_encode(kind, autopilot, 0, 0, state))
        silent = self._autopilot_s > now_s - _ASK_S > self._reference_s
        if self._listen and silent and self._asking.admits(now_s, _ASK_S):
            asking = common.MAV_CMD_SET_MESSAGE_INTERVAL, 0, _ATTITUDE, _ASKED_INTERVAL_US
            target = self._system, common.MAV_COMP_ID_AUTOPILOT1
            parts.append(self._link.command_long_encode(*target, *asking, 0, 0, 0, 0, 0))
        return [Message(Kind.VALUE, (x.get_type(),), partial(self._encode, x)) for x in parts]

    def receive(self, data: bytes, now_s: float) -> list[Reference]:
        references = []
        for message in self._link.parse_buffer(data) or ():
            kind, own_system = message.get_type(), message.get_srcSystem() == self._system
            autopilot = own_system and message.get_srcComponent() == common.MAV_COMP_ID_AUTOPILOT1
            if kind == "HEARTBEAT" and own_system and message.type == common.MAV_TYPE_GCS:
                self.fault = (
                    f"A ground station has system id {self._system}, so Helmsight's heartbeats "
                    "would hide its loss, and have stopped. Set system_id to the vehicle's."
                )
            elif kind == "HEARTBEAT" and autopilot:
                self._autopilot_s = now_s
            elif kind == "ATTITUDE" and autopilot:
                angles = math.degrees(message.roll), math.degrees(message.pitch)
                references.append(Reference(self._sampled_s(message, now_s), *angles))
            elif kind == "COMMAND_LONG" and message.target_system in (0, self._system):
                self._obey(message)
        return references

    def _sampled_s(self, message: Any, now_s: float) -> float:
        """By the autopilot's own clock, set by whichever message came through quickest."""
        stamp_s = message.time_boot_ms / 1000
        boot_s = self._boot_s + _CLOCK_DRIFT * min(now_s - self._reference_s, 60)
        if not 0 <= now_s - stamp_s - boot_s < _REBOOT_S or not stamp_s:
            boot_s = now_s - stamp_s
        self._boot_s, self._reference_s = boot_s, now_s
        return float(boot_s + stamp_s)

    def _obey(self, command: Any) -> None:
        """Only requests for ATTITUDE, and only those addressed to this component."""
        if command.target_component != _COMPONENT:
            return
        result, about_attitude = common.MAV_RESULT_ACCEPTED, command.param1 == _ATTITUDE
        if about_attitude and command.command == common.MAV_CMD_REQUEST_MESSAGE:
            self._attitude_once = True
        elif about_attitude and command.command == common.MAV_CMD_SET_MESSAGE_INTERVAL:
            self._attitude_period_s = command.param2 / 1e6 if command.param2 >= 0 else None
        else:
            result = common.MAV_RESULT_UNSUPPORTED
        asker = command.get_srcSystem(), command.get_srcComponent()
        self._reply = self._link.command_ack_encode(command.command, result, 0, 0, *asker)
