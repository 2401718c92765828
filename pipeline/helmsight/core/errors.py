"""Errors meant for people: one line that names the cause and the remedy."""


class HelmsightError(Exception):
    """A failure that the user can act on."""

    exit_code = 1


class InputError(HelmsightError):
    """An image, recording or data set could not be read."""


class ConfigError(HelmsightError):
    """The call, the config or a calibration is wrong."""

    exit_code = 2


class EngineError(HelmsightError):
    """A network could not be loaded or run."""


class OutputError(HelmsightError):
    """A port or an output file could not be written."""
