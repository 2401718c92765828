"""The NMEA port that a replay may speak on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from helmsight.core.errors import ConfigError, OutputError
from helmsight.core.records.base import Channel
from helmsight.outputs.output import Output, OutputContext, OutputSettings

_FLUSH_S = 0.4


@contextmanager
def speaking(settings: OutputSettings, channels: Sequence[Channel]) -> Iterator[Output]:
    """What is heard on it is no part of the recording, and is ignored."""
    output = settings.output(OutputContext(channels=channels))
    try:
        output.probe()
    except OutputError as error:
        raise ConfigError(str(error)) from error
    output.start(lambda _: None)
    try:
        yield output
    finally:
        output.stop()
        output.join(_FLUSH_S)
    if output.counters().failed:
        raise OutputError(output.fault or "The port failed for a while. Check its cable.")
