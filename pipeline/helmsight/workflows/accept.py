"""`helmsight accept`: telling the service that a gauge's instrument was replaced."""

from pathlib import Path

from helmsight.config.vessel import load_config
from helmsight.core.errors import ConfigError, OutputError
from helmsight.core.settings import suggest
from helmsight.service.memory_files import MemoryFile, memory_folder


def accept_gauge(config_file: Path, gauge: str, *, afresh: bool) -> str:
    """Returns what to tell the operator."""
    config = load_config(config_file)
    if gauge not in config.gauges:
        hint = suggest(gauge, list(config.gauges)) if config.gauges else "It names none."
        raise ConfigError(f"{config_file} has no gauge {gauge!r}. {hint}")
    folder = memory_folder(config, config_file)
    file = MemoryFile(folder, config, gauge)
    try:
        # The folder is never made here: under sudo, the service could not write to it.
        if not file.path.exists():
            raise OutputError(
                f"{folder} holds no memory of {gauge}. Give the service's own config, as its user "
                "or with sudo. If the service could not write there, restart it."
            )
        file.request_acceptance(afresh=afresh)
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror}. Use sudo.") from error
    place = "where the config puts it" if afresh else "in its place"
    return f"{gauge} takes the instrument {place}: at once, or when the service next starts."
