"""What the instruments share."""

from os import PathLike
from pathlib import Path
from typing import TypeVar

from helmsight.calibration.lens import Lens
from helmsight.core.engine import Backend
from helmsight.engines.loader import EngineOptions, EngineSet

Self = TypeVar("Self", bound="Instrument")


class Instrument:
    def __init__(
        self, backend: Backend, threads: int, *folders: str | PathLike[str] | None
    ) -> None:
        paths = [Path(folder) if folder else None for folder in folders]
        self._engines = EngineSet(EngineOptions(backend, threads, *paths))

    def close(self) -> None:
        self._engines.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def lens_in(file: str | PathLike[str] | None) -> Lens | None:
    if not file:
        return None
    from helmsight.calibration.lens_file import load_lens  # YAML is slow to import.

    return load_lens(Path(file))
