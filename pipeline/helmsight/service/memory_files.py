"""The folder in which the service keeps what it knows of each named gauge."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from helmsight.config.vessel import Config
from helmsight.core.paths import data_folder, replacing

_REQUESTS = {False: ".accept", True: ".afresh"}


def memory_folder(config: Config, config_file: Path) -> Path:
    """Each config file has its own, so that a trial on the bench leaves the vessel's alone."""
    path = config_file.parent.resolve() / config_file.name
    return config.memory.folder or data_folder("memory") / _file_name(path.stem, str(path))


def _file_name(name: str, *more: object) -> str:
    """The start of the name, for people, and a hash that tells it from any other."""
    digest = hashlib.sha256(json.dumps([name, *more]).encode()).hexdigest()
    return f"{re.sub('[^A-Za-z0-9]+', '_', name)[:40]}-{digest[:12]}"


class MemoryFile:
    """One gauge's. Only the service writes it: `helmsight accept` leaves a request beside it."""

    def __init__(self, folder: Path, config: Config, gauge: str) -> None:
        self.gauge, self.camera = gauge, config.gauges[gauge].camera
        mirror = config.cameras[self.camera].mirror
        self.path = folder / f"{_file_name(gauge, self.camera, mirror)}.json"

    def read(self) -> str | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self.path.read_text(encoding="ascii", errors="replace")
        return None

    def write(self, text: str | None) -> None:
        if text is None:
            self.path.unlink(missing_ok=True)
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as file:
            file.write(text.encode())

    def request_acceptance(self, *, afresh: bool) -> None:
        self.path.with_suffix(_REQUESTS[afresh]).touch()

    def take_request(self, *, afresh: bool) -> bool:
        """One that cannot be deleted does not count, or it would accept every face for ever."""
        with suppress(OSError):
            self.path.with_suffix(_REQUESTS[afresh]).unlink()
            return True
        return False
