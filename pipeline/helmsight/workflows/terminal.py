"""A pseudo-terminal that stands in for the far end of a serial cable."""

import os
import select
import tty


class PseudoTerminal:
    def __init__(self) -> None:
        self._listener, self._port = os.openpty()
        tty.setraw(self._port)
        self.path = os.ttyname(self._port)
        self._partial = b""

    def lines(self, wait_s: float = 0) -> list[bytes]:
        """The whole lines that have arrived, with their endings."""
        while select.select([self._listener], [], [], wait_s)[0]:
            self._partial += os.read(self._listener, 65536)
            wait_s = 0
        *whole, self._partial = self._partial.split(b"\n")
        return [line + b"\n" for line in whole]

    def close(self) -> None:
        os.close(self._listener)
        os.close(self._port)
