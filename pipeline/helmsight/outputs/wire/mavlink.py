"""MAVLink 2, as an onboard computer of the vehicle.

It sends no pose, odometry, attitude target or battery message: an autopilot would act on those.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pymavlink.dialects.v20 import common

from helmsight.core.clock import Clock, Pacer
from helmsight.core.records.attitude import AXES
from helmsight.core.records.base import Level, Measurement, Notice
from helmsight.core.samples import AttitudeSample, Sample
from helmsight.outputs.wire.outbox import Message
from helmsight.outputs.wire.protocol import Named, NamingProtocol

_COMPONENT = common.MAV_COMP_ID_ONBOARD_COMPUTER
_ATTITUDE = common.MAVLINK_MSG_ID_ATTITUDE
_TEXT_WIDTH = 50
_ASK_S, _ASKED_INTERVAL_US = 5.0, 50_000
_CLOCK_DRIFT = 2e-4
_REBOOT_S = 2.0  # A step in the autopilot's clock beyond this is not a delay on the link.
_SEVERITIES = {
    Level.ALARM: common.MAV_SEVERITY_CRITICAL,
    Level.FAULT: common.MAV_SEVERITY_ERROR,
    Level.WARNING: common.MAV_SEVERITY_WARNING,
    Level.CLEARED: common.MAV_SEVERITY_INFO,
}


class Mavlink(NamingProtocol):
    value_bytes = 30
    largest = 1e30

    def __init__(
        self,
        names: Mapping[str, str],
        system_id: int,
        clock: Clock,
        *,
        attitude: bool,
        listen: bool,
    ) -> None:
        super().__init__(names)
        self._system, self._clock, self._listen = system_id, clock, listen
        self._link = common.MAVLink(None, system_id, _COMPONENT)
        self._link.robust_parsing = True
        self._started_s = self._clock.now_s()
        self._attitude_period_s = 0.0 if attitude else None
        self._attitude_once = False
        self._attitude_pacer, self._heartbeats, self._asking = Pacer(), Pacer(), Pacer()
        self._reply: Any = None
        self._faults: set[tuple[str, ...]] = set()
        self._autopilot_s = self._reference_s = -math.inf
        self._boot_s = math.inf
        self.attitude_bytes = 100 if attitude else 60

    def _encode(self, *messages: Any) -> bytes:
        packets = []
        for message in messages:
            packets.append(message.pack(self._link))
            self._link.seq = (self._link.seq + 1) % 256
        return b"".join(packets)

    def _boot_ms(self) -> int:
        return int(1000 * (self._clock.now_s() - self._started_s)) % 2**32

    def announce(self, notice: Notice) -> Callable[[], bytes]:
        (self._faults.add if notice.level is Level.FAULT else self._faults.discard)(notice.key)
        text = re.sub(r"[^ -~]", "?", notice.line(_TEXT_WIDTH)).encode()
        return partial(self._encode, self._link.statustext_encode(_SEVERITIES[notice.level], text))

    def encode_values(self, values: Sequence[Named]) -> bytes:
        parts = [
            self._link.named_value_float_encode(self._boot_ms(), name.encode(), value)
            for name, value, _ in values
        ]
        axes = {x.channel: x for _, _, x in values if x.channel in AXES}
        if axes and self._is_attitude_due():
            parts.insert(0, self._attitude([*map(axes.get, AXES), None]))
        return self._encode(*parts)

    def _is_attitude_due(self) -> bool:
        period_s, once, self._attitude_once = self._attitude_period_s, self._attitude_once, False
        due = period_s is not None and self._attitude_pacer.admits(self._clock.now_s(), period_s)
        return due or once

    def _attitude(self, axes: Sequence[Measurement | None]) -> Any:
        """Of roll, pitch and yaw. What is unknown is NaN."""
        degrees = [x.value if x else None for x in axes] + [x.rate if x else None for x in axes]
        fields = [math.nan if x is None else math.radians(x) for x in degrees]
        return self._link.attitude_encode(self._boot_ms(), *fields)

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
        return [Message(x.get_type(), partial(self._encode, x)) for x in parts]

    def receive(self, data: bytes, now_s: float) -> list[Sample]:
        samples: list[Sample] = []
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
                sample = AttitudeSample(
                    clock_s=self._sampled_s(message, now_s),
                    roll_deg=math.degrees(message.roll),
                    pitch_deg=math.degrees(message.pitch),
                )
                samples.append(sample)
            elif kind == "COMMAND_LONG" and message.target_system in (0, self._system):
                self._obey(message)
        return samples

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
