"""Packages that only an optional extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from helmsight.core.errors import ConfigError


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Goes around the imports, and names the extra if one of them is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise ConfigError(f"{purpose} needs {package}. Install the extra `{extra}`.") from error
