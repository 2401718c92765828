from contextlib import closing

import pytest

from helmsight.core.errors import OutputError
from helmsight.outputs.wire.links import SerialPort


def test_a_replay_cannot_join_the_service_on_its_port(terminal):
    with closing(SerialPort(terminal.path, 38400)) as live:
        live.write(b"live\r\n")
        with pytest.raises(OutputError, match="another program holds it"):
            SerialPort(terminal.path, 4800).write(b"recorded\r\n")
    assert terminal.lines(1) == [b"live\r\n"]


def test_a_listener_that_stalls_does_not_block_for_ever(terminal):
    with pytest.raises(OutputError, match="Cannot write"):
        SerialPort(terminal.path, 38400).write(b"x" * 1_000_000)
