"""A serial port that can be reopened."""

import errno
import termios
from contextlib import suppress

import serial

from helmsight.core.errors import OutputError

_WRITE_TIMEOUT_S = 0.2
_REMEDIES = {
    errno.ENOENT: ("it does not exist", "Plug it in, or correct the path."),
    errno.EACCES: ("permission is denied", "Add this user to the dialout group."),
    errno.EAGAIN: ("another program holds it", "Stop that program."),
    errno.EBUSY: ("another program holds it", "Stop that program."),
}


class SerialPort:
    def __init__(self, path: str, baud: int) -> None:
        self.path, self.baud = path, baud
        self._port: serial.Serial | None = None

    def open(self) -> serial.Serial:
        if self._port is None:
            try:
                self._port = serial.Serial(
                    self.path, self.baud, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
                )
            except (OSError, ValueError, termios.error) as error:
                fallback = (str(error), "Give a serial device and a baud rate that it supports.")
                cause, remedy = _REMEDIES.get(getattr(error, "errno", 0), fallback)
                raise OutputError(f"Cannot open the port {self.path}: {cause}. {remedy}") from error
        return self._port

    def write(self, text: bytes) -> None:
        port = self.open()
        try:
            port.write(text)
        except OSError as error:
            # What is still buffered would be stale by the time the line moves again.
            with suppress(OSError, termios.error):
                port.reset_output_buffer()
            self.close()
            raise OutputError(
                f"Cannot write to the port {self.path}: {error}. Check the cable and the listener."
            ) from error

    def close(self) -> None:
        if self._port is not None:
            port, self._port = self._port, None
            with suppress(OSError):
                port.close()
