"""Talking to the service manager, as sd_notify(3) describes."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Does nothing when no manager is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            target = "\0" + address[1:] if address.startswith("@") else address
            manager.sendto(state.encode(), socket.MSG_DONTWAIT, target)
