"""Errors meant for people: one line that names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class HelmsightError(Exception):
    """A failure that the user can act on."""

    exit_code = 1


class InputError(HelmsightError):
    """An image, recording or data set could not be read."""


class CalibrationError(InputError):
    """A picture is not of the shape that the camera was calibrated at."""


class ConfigError(HelmsightError):
    """The call, the config or a calibration is wrong."""

    exit_code = 2


class EngineError(HelmsightError):
    """A network could not be loaded or run."""


class NotFiniteError(EngineError):
    """A network gave NaN or infinity. That frame has no value; the next one may."""


class OutputError(HelmsightError):
    """A port or an output file could not be written."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where in the settings an error lies."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{place}: {error}") from error
