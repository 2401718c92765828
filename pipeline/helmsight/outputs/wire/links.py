"""Serial ports and UDP destinations that can be reopened."""

import errno
import math
import os
import re
import socket
import termios
from contextlib import suppress
from typing import Protocol

import serial

from helmsight.core.clock import SYSTEM_CLOCK, Clock
from helmsight.core.errors import ConfigError, OutputError

_WRITE_TIMEOUT_S = 0.2
_BACKLOG_S = 0.25  # Of the line's time. Writes are paced, so this much waits only in a stall.
_DELIVERED_S = 0.015
_READ_BYTES = 4096
_REMEDIES = {
    errno.ENOENT: ("it does not exist", "Plug it in, or correct the path."),
    errno.EACCES: ("permission is denied", "Add this user to the dialout group."),
    errno.EAGAIN: ("another program holds it", "Stop that program."),
    errno.EBUSY: ("another program holds it", "Stop that program."),
}


class Link(Protocol):
    """Each method raises OutputError when the link fails, and leaves it closed."""

    path: str
    baud: int | None

    def open(self) -> int:
        """The descriptor to wait on for input. Does nothing if it is open already."""

    def write(self, text: bytes) -> None: ...

    def read(self) -> bytes: ...

    def close(self) -> None: ...


def link_to(port: str, baud: int, clock: Clock) -> Link:
    if not port.lower().startswith("udp"):
        if "://" in port or not port.strip():
            raise ConfigError("The port is not one. Give a serial device, or udp://HOST:PORT.")
        return SerialPort(port, baud, clock)
    match = re.fullmatch(r"(?i:udp|udpout):(?://)?\[?([\w.:-]+?)\]?:(\d{1,5})", port, re.ASCII)
    if not match or not 0 < int(match[2]) < 65536:
        raise ConfigError("The port is not a UDP destination. Give udp://HOST:PORT.")
    return UdpPort(match[1], int(match[2]))


class SerialPort:
    def __init__(self, path: str, baud: int, clock: Clock = SYSTEM_CLOCK) -> None:
        self.path, self._clock = path, clock
        self.baud: int | None = baud
        self._most_waiting = max(_BACKLOG_S * baud / 10, 128)
        self._port: serial.Serial | None = None
        self._written_s = -math.inf
        self._hides_backlog = False

    def _opened(self) -> serial.Serial:
        if self._port is None:
            try:
                self._port = serial.Serial(
                    self.path,
                    self.baud or 0,
                    timeout=0,
                    write_timeout=_WRITE_TIMEOUT_S,
                    exclusive=True,
                )
            except (OSError, ValueError, termios.error) as error:
                fallback = (str(error), "Give a serial device and a baud rate that it supports.")
                cause, remedy = _REMEDIES.get(getattr(error, "errno", 0), fallback)
                raise OutputError(f"Cannot open the port {self.path}: {cause}. {remedy}") from error
        return self._port

    def open(self) -> int:
        return self._opened().fileno()

    def write(self, text: bytes) -> None:
        port, now_s = self._opened(), self._clock.now_s()
        try:
            if port.out_waiting > self._most_waiting:
                raise TimeoutError("it has stopped sending")
            if self._hides_backlog and now_s - self._written_s > _DELIVERED_S:
                port.reset_output_buffer()
            port.write(text)
            self._written_s = self._clock.now_s()
        except (OSError, termios.error) as error:
            # A pseudo-terminal does not say what is waiting, until it is full. From then on,
            # whatever is left in it at the next write is taken to be stale.
            with suppress(OSError):
                is_pseudo = os.ttyname(port.fileno()).startswith("/dev/pts/")
                self._hides_backlog = is_pseudo and isinstance(error, serial.SerialTimeoutException)
            raise self._lost(port, "write to", error) from error

    def read(self) -> bytes:
        port = self._opened()
        try:
            return port.read(_READ_BYTES)
        except OSError as error:
            raise self._lost(port, "read from", "it has gone") from error

    def _lost(self, port: serial.Serial, action: str, cause: object) -> OutputError:
        # What is still buffered would be stale by the time the line moves again.
        with suppress(OSError, termios.error):
            port.reset_output_buffer()
        self.close()
        return OutputError(
            f"Cannot {action} the port {self.path}: {cause}. Check the cable and the listener."
        )

    def close(self) -> None:
        if self._port is not None:
            port, self._port = self._port, None
            with suppress(OSError):
                port.close()


class UdpPort:
    """Sends to one address, which may be a broadcast one, and hears only that address's replies."""

    baud: int | None = None

    def __init__(self, host: str, port: int) -> None:
        self.path, self._address = f"udp://{host}:{port}", (host, port)
        self._socket: socket.socket | None = None

    def _opened(self) -> socket.socket:
        if self._socket is None:
            try:
                family, kind, _, _, address = socket.getaddrinfo(
                    *self._address, 0, socket.SOCK_DGRAM
                )[0]
                self._socket = socket.socket(family, kind | socket.SOCK_NONBLOCK)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
                self._socket.connect(address)
            except (OSError, UnicodeError) as error:
                raise self._lost(error) from error
        return self._socket

    def open(self) -> int:
        return self._opened().fileno()

    def write(self, text: bytes) -> None:
        try:
            # Nobody listening is no fault of a datagram's sender.
            with suppress(ConnectionRefusedError):
                self._opened().send(text)
        except OSError as error:
            raise self._lost(error) from error

    def read(self) -> bytes:
        try:
            return self._opened().recv(_READ_BYTES)
        except OSError:
            return b""

    def _lost(self, error: Exception) -> OutputError:
        self.close()
        return OutputError(
            f"Cannot send to {self.path}: {error}. Check the address and the network."
        )

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None
