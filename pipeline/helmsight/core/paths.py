"""Where files may be written."""

import os
from collections.abc import Iterable
from pathlib import Path

from helmsight.core.errors import ConfigError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if an output is one of the inputs, under any name or link."""
    existing = {_identity(path): path for path in outputs if path.exists()}
    for path in inputs if existing else ():
        if path.exists() and (output := existing.get(_identity(path))):
            raise ConfigError(f"Writing {output} would overwrite an input. Choose another place.")


def refuse_existing(path: Path, *, force: bool) -> None:
    """For a file that a person may have corrected."""
    if path.exists() and not force:
        raise ConfigError(f"{path} exists. Give another --out, or --force to replace it.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def cache_folder(purpose: str) -> Path:
    """For what can be made again. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "helmsight" / purpose
