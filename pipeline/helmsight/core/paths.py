"""Where files may be written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from helmsight.core.errors import ConfigError, OutputError

_SERVICE_HOME = Path("/var/lib/helmsight")


def read_settings_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if an output is one of the inputs, under any name or link."""
    existing = {_identity(path): path for path in outputs if path.exists()}
    for path in inputs if existing else ():
        if path.exists() and (output := existing.get(_identity(path))):
            raise ConfigError(f"Writing {output} would overwrite an input. Choose another place.")


def check_writable(path: Path) -> None:
    """So that a long job does not end in a file that cannot be written."""
    if os.path.isdir(path) or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ConfigError(
            f"Cannot write {path}: its folder is missing or read-only. Choose another."
        )


def refuse_existing(path: Path, *, force: bool) -> None:
    """For a file that a person may have corrected."""
    if path.exists() and not force:
        raise ConfigError(f"{path} exists. Give another --out, or --force to replace it.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path's place, whole and on the disk, only if the block ends well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """In one step. A file that is there keeps its permissions, and a link to it stays a link."""
    data = text.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():  # Such as /dev/stdout.
            path.write_bytes(data)
            return
        with replacing(path.resolve()) as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode)
            file.write(data)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def data_folder(purpose: str) -> Path:
    """The installed service's, if there is one; else this user's. It may not exist yet."""
    if base := os.environ.get("XDG_DATA_HOME"):
        return Path(base) / "helmsight" / purpose
    own = Path.home() / ".local" / "share" / "helmsight"
    return (_SERVICE_HOME if _SERVICE_HOME.is_dir() else own) / purpose


def cache_folder(purpose: str) -> Path:
    """For what can be made again. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "helmsight" / purpose
